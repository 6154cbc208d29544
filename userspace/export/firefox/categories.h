/* The viewer's coloured categories: one for each kind of function, and those that programs name. */
#pragma once

#include "export/sink.h"
#include "profile/profile.h"

struct category_index {
    uint8_t category;
    uint8_t subcategory;
};

struct categories;

struct categories *categories_new(const struct profile *profile);
void categories_free(struct categories *categories);
DEFINE_AUTO(categories)

/* For a row of the profile's categories; for NONE, the one that goes with `kind`. */
struct category_index categories_find(const struct categories *categories, uint32_t category,
                                      enum function_kind kind);
void categories_write(const struct categories *categories, struct sink *out);
