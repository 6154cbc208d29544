/* Names and lines for a profile that was recorded without them, from debug files found since. */
#pragma once

#include "base/auto.h"
#include "profile/profile.h"

struct late_names;

/* The folders may hold debug files or unstripped copies under any name: build ids decide. */
struct late_names *late_names_new(char **folders);
void late_names_free(struct late_names *names);
DEFINE_AUTO(late_names)

/* Returns how many libraries it found a file for. */
unsigned late_names_add(struct late_names *names, struct profile *profile);

/* The build ids of the libraries that have no lines. The texts are the profile's. */
GPtrArray *late_names_wanted(const struct profile *profile);
