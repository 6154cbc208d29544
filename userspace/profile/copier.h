/* Copying chosen rows from one profile to another, with all that they refer to and nothing more. */
#pragma once

#include "profile/schema.h"

struct copier;

/* Extends the time span of `into` to hold that of `from`, and keeps the shorter period. */
struct copier *copier_new(struct profile *into, const struct profile *from);
void copier_free(struct copier *copier);
DEFINE_AUTO(copier)

/* The id in `into` of a string, or of a row of a table with a key. It is copied on first use. */
uint32_t copier_map(struct copier *copier, enum table_id table, uint32_t id);
bool copier_has_mapped(const struct copier *copier, enum table_id table, uint32_t id);

/* Appends to a list, such as the samples, a row whose references are those of `from`. */
void copier_append(struct copier *copier, enum table_id table, const void *row);
