/* Tables, strings, the schema and measures. */
#include "checks.h"
#include "examples.h"
#include "profile/measure.h"
#include "profile/schema.h"
#include "profile/validate.h"

static void interning_survives_growth(void **state)
{
    AUTO(profile) profile = profile_new();
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 20000; i++)
            assert_int_equal(profile_push_frame(profile, i, i % 7), i + 1);
    }
    table_truncate(&profile->stacks, 11);
    assert_int_equal(table_find(&profile->stacks, &(struct stack){9, 2}), 10);
    assert_int_equal(table_find(&profile->stacks, &(struct stack){10, 3}), NONE);
}

static void strings_become_valid_utf8(void **state)
{
    AUTO(profile) profile = profile_new();
    assert_int_equal(profile_intern(profile, "caf\xc3"), profile_intern(profile, "caf\ufffd"));
    assert_int_equal(profile_intern(profile, ""), NONE);
}

static void equal_sets_of_tags_have_one_id(void **state)
{
    AUTO(profile) profile = profile_new();
    uint32_t b = profile_intern(profile, "b");
    uint32_t a = profile_intern(profile, "a");
    uint32_t one = profile_set_tag(profile, profile_set_tag(profile, NONE, a, b), b, a);
    assert_int_equal(one, profile_set_tag(profile, profile_set_tag(profile, NONE, b, a), a, b));
    g_autofree char *text = profile_describe_tags(profile, one);
    assert_string_equal(text, "a=b, b=a");
}

/* A field that the schema misses would be lost on the way to disk. */
static void schema_covers_every_field(void **state)
{
    AUTO(profile) profile = example_everything();
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        uint32_t end = 0;
        uint32_t widest = 0;
        for (const struct column *column = schema[id].columns; column->name; column++) {
            assert_int_equal(column->offset, end);
            assert_true(column->target < id && (column->kind != COLUMN_CHAIN || end == 0));
            end += column->width;
            widest = MAX(widest, column->width);
        }
        assert_true(schema_table(profile, id)->row_size - end < widest);
        assert_true(schema_table(profile, id)->count > 1);
    }
}

static void validation_names_each_bad_column(void **state)
{
    AUTO(profile) profile = example_everything();
    assert_true(profile_validate(profile, NULL));
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        void *row = table_row(schema_table(profile, id), 1);
        for (const struct column *column = schema[id].columns; column->name; column++) {
            if (column->kind == COLUMN_NUMBER && !column->max)
                continue;
            const uint64_t first_bad[] = {
                [COLUMN_NUMBER] = column->max + 1,
                [COLUMN_AMOUNT] = MAX_AMOUNT + 1,
                [COLUMN_REFERENCE] = schema_table(profile, column->target)->count,
                [COLUMN_CHAIN] = 1,
                [COLUMN_RUN] = 2,
            };
            uint64_t good = column_get(column, row);
            column_set(column, row, first_bad[column->kind]);
            GError *error = NULL;
            assert_false(profile_validate(profile, &error));
            g_autofree char *name = g_strconcat(schema[id].name, ".", column->name, NULL);
            assert_error_says(&error, name);
            column_set(column, row, good);
        }
    }
}

static int64_t total_count(const struct profile *profile, enum measure measure)
{
    AUTO(weighted_stacks) stacks = weighted_stacks_new(profile, measure);
    int64_t total = 0;
    TABLE_FOREACH (const struct weighted_stack, row, &stacks->rows)
        total += row->count;
    return total;
}

static void each_measure_has_its_total(void **state)
{
    AUTO(profile) profile = example_everything();
    assert_int_equal(total_count(profile, MEASURE_CPU), 103);
    assert_int_equal(total_count(profile, MEASURE_WALL), 2603000);
    assert_int_equal(total_count(profile, MEASURE_ALLOC), 5120);
    assert_int_equal(total_count(profile, MEASURE_LIVE), 1024);
}

static void light_samples_add_up(void **state)
{
    AUTO(profile) profile = example_window(1, 0);
    for (uint32_t pid = 1; pid <= 100; pid++) {
        uint32_t thread = example_thread(profile, "brief", pid, pid, 1);
        example_samples(profile, (struct sample){.thread = thread, .weight = EXAMPLE_PERIOD / 4}, 0,
                        1);
    }
    assert_int_equal(total_count(profile, MEASURE_CPU), 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interning_survives_growth),
        cmocka_unit_test(strings_become_valid_utf8),
        cmocka_unit_test(equal_sets_of_tags_have_one_id),
        cmocka_unit_test(schema_covers_every_field),
        cmocka_unit_test(validation_names_each_bad_column),
        cmocka_unit_test(each_measure_has_its_total),
        cmocka_unit_test(light_samples_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
