/* Leaving out what a program's data could be read from. */
#pragma once

#include "profile/profile.h"

/* Removes run-time label text, samples' tags, and markers' strings, URLs, paths and peers. */
void profile_make_private(struct profile *profile);
