/* The last that a profile knows of each thread, as text. */
#pragma once

#include "profile/profile.h"

void dump_print(const struct profile *profile);
