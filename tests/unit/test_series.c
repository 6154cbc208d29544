/* With a folder as its argument, this writes the crowded window there for the end-to-end tests. */

#include "base/array.h"
#include "base/clock.h"
#include "checks.h"
#include "store/store.h"
#include "upload/label_values.h"
#include "upload/series.h"

#define STACKS 20000
#define BRIEF_PROGRAMS 300

static uint32_t tag(struct profile *profile, uint32_t tags, const char *key, const char *value)
{
    return profile_set_tag(profile, tags, profile_intern(profile, key),
                           profile_intern(profile, value));
}

static uint32_t add_program(struct profile *profile, const char *name, uint32_t tags)
{
    uint32_t pid = 100 + profile->processes.count;
    struct process process = {.pid = pid, .name = profile_intern(profile, name), .tags = tags};
    struct thread thread = {.process = table_intern(&profile->processes, &process), .tid = pid};
    return table_intern(&profile->threads, &thread);
}

static void add_sample(struct profile *profile, uint32_t thread, const char *function,
                       uint32_t tags)
{
    uint32_t frame = profile_named_frame(profile, FUNCTION_NATIVE, function);
    table_append(&profile->samples,
                 &(struct sample){profile->start, profile->period, thread,
                                  profile_push_frame(profile, NONE, frame), tags});
}

/* A pod with very many stacks, one of them in a trace, and many programs with one sample each. */
static struct profile *crowded_window(void)
{
    struct profile *profile = profile_new();
    profile->end = clock_unix() / SECOND * SECOND;
    profile->start = profile->end - 10 * SECOND;
    profile->period = 10 * MILLISECOND;
    uint32_t pod = tag(profile, tag(profile, NONE, "pod", "shop-1"), "container_id", "abc");
    uint32_t shop = add_program(profile, "java", tag(profile, pod, LABEL_SERVICE, "shop"));
    uint32_t trace = tag(profile, NONE, LABEL_TRACE, "000102030405060708090a0b0c0d0e0f");
    trace = tag(profile, tag(profile, trace, LABEL_SPAN, "1011121314151617"), "tenant", "acme");
    for (int i = 0; i < STACKS; i++) {
        g_autofree char *function = g_strdup_printf("function_%0100d", i);
        add_sample(profile, shop, function, i ? NONE : trace);
    }
    for (int i = 0; i < BRIEF_PROGRAMS; i++) {
        g_autofree char *name = g_strdup_printf("brief%d", i);
        add_sample(profile, add_program(profile, name, NONE), "main", NONE);
    }
    return profile;
}

static void test_instances_share_a_series(void **state)
{
    AUTO(profile) window = profile_new();
    window->period = MILLISECOND;
    const char *const programs[][2] = {{"kworker/0:1", ""},
                                       {"kworker/u8:3", ""},
                                       {"bash", "session-1.scope"},
                                       {"bash", "session-22.scope"}};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
        add_sample(window,
                   add_program(window, programs[i][0], tag(window, NONE, "unit", programs[i][1])),
                   "main", NONE);
    struct sender sender = {&(struct upload_config){0}, .label_values = label_values_new()};
    AUTO(series) series = series_new(&sender, window, SERIES_PROMETHEUS);

    assert_int_equal(series->sets->len, 2);
    ARRAY_FOREACH (const struct sample_set, set, series->sets) {
        const char *service = export_labels_find(set->labels, LABEL_SERVICE)->text;
        assert_true(g_str_equal(service, "kworker") || g_str_equal(service, "bash"));
        assert_int_equal(set->count, 1);
        assert_int_equal(set->rows->count, 2);
    }
    label_values_free(sender.label_values);
}

static void test_unused_values_make_room_after_an_hour(void **state)
{
    struct label_values *values = label_values_new();
    for (int i = 0; i < LABEL_VALUES_MAX; i++) {
        g_autofree char *value = g_strdup_printf("%d", i);
        assert_string_equal(label_values_admit(values, "pod", value), value);
    }
    label_values_advance(values, 59 * MINUTE);
    assert_string_equal(label_values_admit(values, "pod", "new"), LABEL_VALUE_OTHER);
    assert_string_equal(label_values_admit(values, "pod", "7"), "7");
    assert_string_equal(label_values_admit(values, "unit", "new"), "new");
    label_values_advance(values, 62 * MINUTE);
    assert_string_equal(label_values_admit(values, "pod", "new"), "new");
    label_values_free(values);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        AUTO(store) store = store_open(argv[1], NULL, NULL);
        AUTO(profile) window = crowded_window();
        return !store || !store_write(store, window, NULL);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_instances_share_a_series),
        cmocka_unit_test(test_unused_values_make_room_after_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
