/* Why stacks were cut or unnamed, by binary, and what would mend it. */
#pragma once

#include "profile/profile.h"

/*
 * Adds a tally of advice for each library that has samples with such a fault. `problems` gives the
 * text of why a library could not be read, by its id; it may lack any.
 */
void advice_add(struct profile *profile, GHashTable *problems);
