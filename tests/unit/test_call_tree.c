#include "base/array.h"
#include "checks.h"
#include "examples.h"
#include "export/format.h"
#include "profile/call_tree.h"
#include "profile/sum.h"

static GArray *by_self(const struct call_tree *tree)
{
    g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_UNORDERED);
    GArray *weights = call_tree_weigh_callees(tree, branches, NONE);
    call_tree_sort_callees(tree, weights, false);
    return weights;
}

static void a_limit_keeps_every_function_its_own_weight(void **state)
{
    AUTO(profile) profile = example_service(0, 20000);
    AUTO(call_tree) tree = call_tree_of(profile, MEASURE_CPU, BY_PROCESS);
    g_autoptr(GArray) before = by_self(tree);
    uint32_t calls = tree->calls.count;
    assert_true(call_tree_limit(tree, 100));
    assert_in_range(tree->calls.count, 50, calls / 2);
    g_autoptr(GArray) after = by_self(tree);
    g_autofree int64_t *self = g_new0(int64_t, tree->callees.count);
    ARRAY_FOREACH (const struct callee_weight, weight, after)
        self[weight->callee] = weight->self[SIDE_NEW];
    ARRAY_FOREACH (const struct callee_weight, weight, before)
        assert_int_equal(self[weight->callee], weight->self[SIDE_NEW]);
}

static void any_profile_keeps_its_total_when_summed_and_inverted(void **state)
{
    for (uint32_t seed = 1; seed < 100; seed++) {
        AUTO(profile) profile = example_random(seed);
        enum measure measure = seed % MEASURES;
        AUTO(call_tree) plain = call_tree_of(profile, measure, NULL);
        profile_sum(profile, measure);
        AUTO(call_tree)
        tree = call_tree_of(profile, measure, (const char *const[]){"label", "pid", NULL});
        call_tree_invert(tree);
        g_autofree struct branch *branches = call_tree_branches(tree, BRANCHES_HEAVIEST_FIRST);
        assert_int_equal(branches[NONE].total[SIDE_NEW], plain->sides[SIDE_NEW].total);
        g_autoptr(GBytes) picture = export_to_memory(
            export_format_find(seed % 2 ? "svg" : "html", NULL), profile, NULL, NULL);
        assert_true(
            g_utf8_validate_len(g_bytes_get_data(picture, NULL), g_bytes_get_size(picture), NULL));
    }
}

static void a_time_of_day_is_the_latest_one(void **state)
{
    struct span span;
    assert_true(moment_parse_span("23:50Z", " 0:10 utc\r\n", EXAMPLE_START + HOUR, &span, NULL));
    assert_int_equal(span.since, EXAMPLE_START - 10 * MINUTE);
    assert_int_equal(span.until, EXAMPLE_START + 10 * MINUTE);
    assert_true(moment_parse_span("10M ago", "now", EXAMPLE_START, &span, NULL));
    assert_int_equal(span.until - span.since, 10 * MINUTE);
    assert_true(moment_parse_span("Yesterday 03:00", "yesterday 3:10", EXAMPLE_START, &span, NULL));
    assert_int_equal(span.until - span.since, 10 * MINUTE);
    assert_true(moment_parse_span("yesterday", "today", EXAMPLE_START, &span, NULL));
    assert_int_equal(span.until - span.since, DAY);
    assert_in_range(EXAMPLE_START - span.until, 0, DAY - 1);
    assert_false(moment_parse_span("25:00", NULL, EXAMPLE_START, &span, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_keeps_every_function_its_own_weight),
        cmocka_unit_test(any_profile_keeps_its_total_when_summed_and_inverted),
        cmocka_unit_test(a_time_of_day_is_the_latest_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
