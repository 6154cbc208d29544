/* cmocka, and what the tests of the model and its files share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* base/error.h has a function of this name. */
#undef fail

#include "base/error.h"
#include "profile/profile.h"

/* Checks that the error says this, and clears it. */
void assert_error_says(GError **error, const char *part);
/* Row for row and id for id. */
void assert_profiles_equal(const struct profile *a, const struct profile *b);

/* A test that runs in an empty folder of its own. */
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);
/* How many names a folder holds, hidden ones included. */
unsigned scratch_count(const char *folder);
