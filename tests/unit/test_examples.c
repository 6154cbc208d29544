/* Exporting. Given a folder, it writes the examples there for tests/e2e/test_export.py instead. */
#include "base/log.h"
#include "checks.h"
#include "examples.h"
#include "export/export.h"

#define RANDOM_EXAMPLES 40

static char *export(const struct profile *profile, const char *path, const char *format,
                    struct export_options options)
{
    AUTO(export_target)
    target = export_target_open(path, format ? export_format_find(format, NULL) : NULL, NULL, NULL);
    assert_non_null(target);
    export_target_set_options(target, &options);
    return export_target_write(target, profile, "name", NULL);
}

static void the_ending_chooses_the_format(void **state)
{
    const struct {
        const char *path, *format, *written, *beginning;
    } cases[] = {
        {"a.json", NULL, "a.json", "{\"meta\""},
        {"a.JSON.gz", NULL, "a.JSON.gz", "\x1f\x8b"},
        {"a", NULL, "a", "\x1f\x8b"},
        {"a.Folded", NULL, "a.Folded", "demo;"},
        {"a.txt", "FOLDED", "a.txt", "demo;"},
        {"a.txt.gz", "folded", "a.txt.gz", "\x1f\x8b"},
        {"new/", NULL, "new/name.json.gz", "\x1f\x8b"},
        {"new", "folded", "new/name.folded", "demo;"},
    };
    AUTO(profile) profile = example_everything();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *written =
            export(profile, cases[i].path, cases[i].format, (struct export_options){0});
        g_autofree char *bytes = NULL;
        assert_string_equal(written, cases[i].written);
        assert_true(g_file_get_contents(written, &bytes, NULL, NULL));
        assert_memory_equal(bytes, cases[i].beginning, strlen(cases[i].beginning));
    }
    GError *error = NULL;
    assert_null(export_format_find("xml", &error));
    assert_error_says(&error, "json, pprof, folded");
}

static void folded_lines_are_exact(void **state)
{
    AUTO(profile) profile = example_everything();
    g_autofree char *path = export(profile, "a.folded", NULL, (struct export_options){0});
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, "demo;main;query;scan 20\n"
                              "demo;main;hash_all;mix 61\n"
                              "demo;main;scan;vfs_read_[k] 7\n"
                              "demo;[unknown] 2\n"
                              "node;stub;handle 10\n"
                              "a:b?c?\"d\\?\ufffd?</script>;a:b?c?\"d\\?\ufffd?</script> 3\n");
}

/* Takes over the profile. */
static void write_example(const char *folder, const char *name, struct profile *profile,
                          uint32_t max_rows)
{
    const char *endings[] = {".json.gz", ".folded"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(folder, "/", name, endings[i], NULL);
        g_free(export(profile, path, NULL, (struct export_options){.max_rows = max_rows}));
    }
    profile_free(profile);
}

static struct profile *example_crowd(void)
{
    struct profile *profile = example_window(1, 0);
    for (uint32_t tid = 1; tid <= 2001; tid++) {
        bool hot = tid == 1500;
        struct sample sample = {.thread = example_thread(profile, "crowd", 1, tid, 1),
                                .stack = example_stack(profile, hot ? "hot" : "brief")};
        example_samples(profile, sample, tid * MILLISECOND, hot ? 500 : 1);
    }
    return profile;
}

static struct profile *example_flood(void)
{
    struct profile *profile = example_everything();
    struct marker instant = profile_markers(profile)[2];
    for (int i = 0; i < 5000; i++)
        table_append(&profile->markers, &instant);
    return profile;
}

static void write_examples(const char *folder)
{
    write_example(folder, "everything", example_everything(), 0);
    write_example(folder, "empty", example_window(1, 0), 0);
    write_example(folder, "crowd", example_crowd(), 0);
    write_example(folder, "service", example_service(0, 60000), 0);
    write_example(folder, "thinned", example_service(0, 60000), 40000);
    write_example(folder, "flood", example_flood(), 1000);
    for (uint32_t seed = 1; seed <= RANDOM_EXAMPLES; seed++) {
        g_autofree char *name = g_strdup_printf("random-%u", seed);
        write_example(folder, name, example_random(seed), seed % 2 ? 0 : 10);
    }
}

int main(int argc, char **argv)
{
    log_set_level(LOG_LEVEL_QUIET);
    if (argc > 1) {
        write_examples(argv[1]);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_ending_chooses_the_format),
        SCRATCH_TEST(folded_lines_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
