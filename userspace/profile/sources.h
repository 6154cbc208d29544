/* Putting source text into a profile. */
#pragma once

#include "base/file.h"
#include "profile/profile.h"

/*
 * Reads the files that functions name, on this host and with the rights of `reader`, which may be
 * NULL. The names come from targets, so only what is named like source code is read.
 */
void profile_embed_sources(struct profile *profile, const struct file_owner *reader);
