/* Checking a profile that came from outside. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Whether every reference leads to a row and every number is in range. Any reference may be NONE.
 */
bool profile_validate(const struct profile *profile, GError **error);
