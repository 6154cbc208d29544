#include "checks.h"
#include "runtime/jit/formats.h"

static const char *name_at(const struct code_map *map, uint64_t address, int64_t time)
{
    const struct jit_code *code = code_map_at(map, address, time);
    return code ? code->function->name : "";
}

static void a_perf_map_reads_as_jits_write_it(void **state)
{
    char text[] = "\ufeff1000 10 first one\r\n\n0x2000 0X10\tsecond\nnot a line\n3000 10\n"
                  "ffffffffffffffff 10 wraps\n4000 10 half";
    struct code_map map;
    code_map_init(&map);
    assert_int_equal(perf_map_parse(&map, text, sizeof text - 1, 5),
                     sizeof text - sizeof "4000 10 half");
    assert_string_equal(name_at(&map, 0x100f, 0), "first one");
    assert_string_equal(name_at(&map, 0x2000, 0), "second");
    assert_int_equal(g_tree_nnodes(map.present), 2);

    char more[] = "1008 1000 later\n";
    perf_map_parse(&map, more, sizeof more - 1, 9);
    assert_string_equal(name_at(&map, 0x1008, 8), "");
    assert_string_equal(name_at(&map, 0x1008, 9), "later");
    assert_string_equal(name_at(&map, 0x1000, 9), "");
    code_map_clear(&map);
}

/* clang-format off */
static const uint64_t dump_words[] = {
    0x4a695444 | 1ULL << 32, 40, 0, 1, 0,
    2 | 56ULL << 32, 10, 0x1000, 1, 0x1000, 42, 'f',        /* line 42 of "f" */
    0 | 64ULL << 32, 10, 0, 0, 0x1000, 0x10, 0, 'a',        /* "a" is loaded */
    1 | 64ULL << 32, 20, 0, 0, 0x1000, 0x2000, 0x10, 0,     /* it moves */
    0 | 64ULL << 32, 30, 0, 0, 0x1000, 0x10, 1, 'b',        /* "b" takes its place */
};
/* clang-format on */

static void parse_in_pieces(struct code_map *map, const uint8_t *bytes, size_t piece)
{
    struct jitdump dump = {0};
    for (size_t used = 0, end = 0; end < sizeof dump_words;) {
        end = MIN(end + piece, sizeof dump_words);
        g_autofree uint8_t *exact = g_memdup2(bytes + used, end - used);
        used += jitdump_parse(&dump, map, exact, end - used, 99, 99, &(bool){0});
    }
    g_bytes_unref(dump.next_lines);
}

static void a_jitdump_says_what_was_where_when(void **state)
{
    for (size_t piece = 1; piece < sizeof dump_words; piece += 7) {
        struct code_map map;
        code_map_init(&map);
        parse_in_pieces(&map, (const uint8_t *)dump_words, piece);
        assert_string_equal(name_at(&map, 0x1000, 9), "");
        assert_string_equal(name_at(&map, 0x1000, 19), "a");
        assert_string_equal(name_at(&map, 0x1000, 25), "");
        assert_string_equal(name_at(&map, 0x1000, 30), "b");
        assert_int_equal(script_function_line(code_map_at(&map, 0x2004, 25)->function, 4), 42);
        code_map_clear(&map);
    }
}

static void a_damaged_jitdump_names_no_more_than_it_holds(void **state)
{
    for (size_t bit = 0; bit < 8 * sizeof dump_words; bit++) {
        g_autofree uint8_t *bytes = g_memdup2(dump_words, sizeof dump_words);
        bytes[bit / 8] ^= 1 << bit % 8;
        struct code_map map;
        code_map_init(&map);
        parse_in_pieces(&map, bytes, 100);
        assert_in_range(g_tree_nnodes(map.present), 0, 3);
        code_map_clear(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_perf_map_reads_as_jits_write_it),
        cmocka_unit_test(a_jitdump_says_what_was_where_when),
        cmocka_unit_test(a_damaged_jitdump_names_no_more_than_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
