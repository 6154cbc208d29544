#include "checks.h"
#include "examples.h"
#include "export/export.h"
#include "profile/filter.h"
#include "profile/merge.h"
#include "profile/validate.h"

static GBytes *folded(const struct profile *profile)
{
    return export_to_memory(export_format_find("folded", NULL), profile, NULL, NULL);
}

static void a_copy_reads_the_same_and_a_second_adds_only_events(void **state)
{
    for (uint32_t seed = 1; seed <= 100; seed++) {
        AUTO(profile) original = example_random(seed);
        AUTO(profile) copy = profile_new();
        profile_merge(copy, original);
        g_autoptr(GBytes) expected = folded(original);
        g_autoptr(GBytes) actual = folded(copy);
        assert_true(g_bytes_equal(expected, actual));
        profile_merge(copy, original);
        assert_true(profile_validate(copy, NULL));
        for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
            const struct table *table = schema_table(original, id);
            assert_int_equal(schema_table(copy, id)->count - 1,
                             (table->count - 1) * (table->key_size ? 1 : 2));
        }
    }
}

static void the_later_window_wins_in_either_order(void **state)
{
    AUTO(profile) early = example_window(1, 0);
    AUTO(profile) late = example_window(1, 1);
    example_thread(early, "old", 5, 5, 1);
    example_thread(late, "new", 5, 5, 1);
    example_thread(late, "reused", 5, 5, 2);
    profile_processes(early)[1].start = early->start + 1;
    profile_processes(late)[1].end = late->start + 1;
    late->period = EXAMPLE_PERIOD / 2;
    const struct profile *both[] = {early, late};
    for (enum tally_kind kind = 0; kind < TALLY_KINDS; kind++) {
        profile_add_tally(early, kind, "part", 3);
        profile_add_tally(late, kind, "part", 2);
    }
    for (int first = 0; first < 2; first++) {
        AUTO(profile) all = profile_new();
        profile_merge(all, both[first]);
        profile_merge(all, both[!first]);
        const struct process *process = &profile_processes(all)[1];
        assert_int_equal(all->processes.count - 1, 2);
        assert_string_equal(profile_text(all, process->name), "new");
        assert_int_equal(process->end - process->start, MINUTE);
        assert_int_equal(all->end - all->start, 2 * MINUTE);
        assert_int_equal(all->period, EXAMPLE_PERIOD / 2);
        assert_int_equal(profile_get_tally(all, TALLY_LOSS, "part"), 5);
        assert_int_equal(profile_get_tally(all, TALLY_MEMORY, "part"), 3);
    }
}

static void merge_marker(struct profile *into, uint64_t run, struct marker marker)
{
    AUTO(profile) window = example_window(run, 0);
    table_append(&window->markers, &marker);
    profile_merge(into, window);
}

static void an_open_marker_joins_its_continuation(void **state)
{
    const struct marker open = {.start = 10, .pair = 9, .phase = MARKER_OPEN};
    const struct marker close = {.end = 50, .pair = 9, .phase = MARKER_CLOSE};
    const struct marker whole = {.start = 10, .end = 50, .pair = 9, .phase = MARKER_INTERVAL};
    const struct marker orders[][3] = {
        {open, open, close}, {close, open, open}, {open, open, whole}, {whole, open, open}};
    for (size_t order = 0; order < G_N_ELEMENTS(orders); order++) {
        AUTO(profile) all = profile_new();
        for (int i = 0; i < 3; i++)
            merge_marker(all, 1, orders[order][i]);
        const struct marker *joined = &profile_markers(all)[1];
        assert_int_equal(all->markers.count - 1, 1);
        assert_true(joined->start == 10 && joined->end == 50 && joined->phase == MARKER_INTERVAL);
    }
    AUTO(profile) runs = profile_new();
    merge_marker(runs, 1, open);
    merge_marker(runs, 2, close);
    assert_int_equal(runs->markers.count - 1, 2);
}

static void a_filter_copies_only_what_is_referred_to(void **state)
{
    AUTO(profile) all = example_everything();
    AUTO(profile) part = profile_new();
    AUTO(filter)
    filter = filter_new(&(struct filter_terms){.tags = (char *[]){"tenant", NULL}}, NULL);
    assert_true(filter_apply(filter, all));
    profile_merge_events(part, all);
    g_autoptr(GBytes) lines = folded(part);
    const char expected[] = "demo;main;query;scan 20\n";
    assert_int_equal(g_bytes_get_size(lines), strlen(expected));
    assert_memory_equal(g_bytes_get_data(lines, NULL), expected, strlen(expected));
    assert_int_equal(part->functions.count - 1, 3);
    assert_int_equal(part->threads.count - 1, 1);
    assert_int_equal(part->sources.count - 1, 0);
    assert_string_equal(profile_get_tag(part, profile_samples(part)[1].tags, "tenant"), "acme");
    assert_string_equal(profile_get_fact(part, FACT_HOST, FACT_HOSTNAME), "example");
}

static void the_deepest_stack_is_copied(void **state)
{
    AUTO(profile) deep = example_window(1, 0);
    struct sample sample = {.tags = profile_set_tag(deep, NONE, profile_intern(deep, "k"), NONE)};
    for (int i = 0; i < MAX_STACK_DEPTH; i++)
        sample.stack = profile_push_frame(deep, sample.stack, NONE);
    example_samples(deep, sample, 0, 1);
    AUTO(profile) copy = profile_new();
    profile_merge_events(copy, deep);
    assert_profiles_equal(copy, deep);
    assert_true(profile_validate(deep, NULL));
    profile_push_frame(deep, sample.stack, NONE);
    assert_false(profile_validate(deep, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_reads_the_same_and_a_second_adds_only_events),
        cmocka_unit_test(the_later_window_wins_in_either_order),
        cmocka_unit_test(an_open_marker_joins_its_continuation),
        cmocka_unit_test(a_filter_copies_only_what_is_referred_to),
        cmocka_unit_test(the_deepest_stack_is_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
