#include "checks.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "profile/schema.h"

void assert_error_says(GError **error, const char *part)
{
    const char *message = *error ? (*error)->message : "no error";
    if (!strstr(message, part))
        assert_string_equal(message, part);
    g_clear_error(error);
}

void assert_profiles_equal(const struct profile *a, const struct profile *b)
{
    assert_memory_equal(a, b, offsetof(struct profile, sequence) + sizeof a->sequence);
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        const struct table *left = schema_table(a, table);
        const struct table *right = schema_table(b, table);
        assert_int_equal(left->count, right->count);
        for (uint32_t id = 0; id < left->count; id++) {
            if (table == TABLE_strings)
                assert_string_equal(profile_text(a, id), profile_text(b, id));
            for (const struct column *column = schema[table].columns; column && column->name;
                 column++)
                assert_int_equal(column_get(column, table_row(left, id)),
                                 column_get(column, table_row(right, id)));
        }
    }
}

int scratch_enter(void **state)
{
    *state = g_dir_make_tmp("cprof-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

int scratch_leave(void **state)
{
    g_autofree char *path = *state;
    return chdir("/") || nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

unsigned scratch_count(const char *folder)
{
    auto_fd int fd = open(folder, O_RDONLY);
    g_autoptr(GPtrArray) names = folder_list(fd, "", "");
    return names->len - 2;
}
