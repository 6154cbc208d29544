#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/log.h"
#include "checks.h"
#include "examples.h"
#include "export/export.h"
#include "store/columns.h"
#include "store/selection.h"
#include "store/store.h"
#include "store/window.h"

#define VERSION_OFFSET 16
#define HEADER_SIZE 24

/* Returns its path. */
static char *save(const struct profile *window)
{
    AUTO(store) store = store_open("data", NULL, NULL);
    assert_true(store && store_write(store, window, NULL));
    g_autofree char *name = store_window_name(window);
    return g_strconcat("data/", name, STORE_WINDOW_ENDING, NULL);
}

static struct profile *load(const char *path, enum window_part part, GError **error)
{
    auto_fd int fd = open(path, O_RDONLY);
    return window_read(fd, part, error);
}

static void windows_come_back_as_they_were(void **state)
{
    for (uint32_t seed = 0; seed <= 60; seed++) {
        AUTO(profile) window = seed ? example_random(seed) : example_everything();
        g_autofree char *path = save(window);
        AUTO(profile) back = load(path, WINDOW_BODY, NULL);
        assert_non_null(back);
        assert_profiles_equal(window, back);
    }
}

static void a_steady_service_takes_at_most_16_bytes_a_sample(void **state)
{
    AUTO(profile) window = example_service(0, 8 * 97 * 60);
    g_autofree char *path = save(window);
    AUTO(profile) back = load(path, WINDOW_BODY, NULL);
    assert_profiles_equal(window, back);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_true(status.st_size <= 16 * (off_t)window->samples.count);
}

static void the_summary_needs_no_body(void **state)
{
    AUTO(profile) window = example_everything();
    g_autofree char *path = save(window);
    struct stat status;
    assert_true(stat(path, &status) == 0 && truncate(path, status.st_size - 500) == 0);
    assert_null(load(path, WINDOW_BODY, NULL));
    AUTO(profile) summary = load(path, WINDOW_SUMMARY, NULL);
    const struct sample *first = &profile_samples(summary)[1];
    const struct process *process =
        &profile_processes(summary)[profile_threads(summary)[first->thread].process];
    assert_int_equal(summary->samples.count - 1, 3);
    assert_int_equal(first->weight, 90 * EXAMPLE_PERIOD);
    assert_string_equal(profile_text(summary, process->name), "demo");
    assert_string_equal(profile_get_tag(summary, process->tags, "pod"), "web-1");
    assert_string_equal(profile_get_fact(summary, FACT_HOST, FACT_HOSTNAME), "example");
}

static struct profile *load_bytes(const char *bytes, size_t size, GError **error)
{
    assert_true(g_file_set_contents_full("other", bytes, (gssize)size, 0, 0600, NULL));
    assert_int_equal(truncate("other", (off_t)size), 0);
    return load("other", WINDOW_BODY, error);
}

static void damage_never_reads_as_other_data(void **state)
{
    AUTO(profile) window = example_everything();
    g_autofree char *path = save(window);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    for (size_t at = 0; at < size; at += at < HEADER_SIZE ? 1 : 5) {
        assert_null(load_bytes(bytes, at, NULL));
        bytes[at] ^= 0x10;
        AUTO(profile) back = load_bytes(bytes, size, NULL);
        if (back)
            assert_profiles_equal(window, back);
        bytes[at] ^= 0x10;
    }
    GError *error = NULL;
    bytes[VERSION_OFFSET]++;
    assert_null(load_bytes(bytes, size, &error));
    assert_error_says(&error, "use a newer cprof");
    bytes[VERSION_OFFSET]--;

    /* An empty summary, then a zstd frame that claims 4 GiB. */
    const char huge[] = "\0\0\0\0\x28\xb5\x2f\xfd\xe0\0\0\0\0\1\0\0\0";
    memcpy(bytes + HEADER_SIZE - 4, huge, sizeof huge);
    assert_null(load_bytes(bytes, size, &error));
    assert_error_says(&error, "past the limit of 1.0 GiB");
}

static void huge_counts_are_refused_unallocated(void **state)
{
    GError *error = NULL;
    const char rows[] = "\xde\0\1\xa7samples\xce\x7f\0\0\0";
    assert_null(columns_unpack(rows, sizeof rows - 1, &error));
    assert_error_says(&error, "limit");
    const char array[] = "\xde\0\1\xa7samples\xdd\xff\xff\xff\xff";
    assert_null(columns_unpack(array, sizeof array - 1, &error));
    assert_error_says(&error, "malformed");
}

/* Behind the checksum: whatever the reader lets through must be safe to export. */
static void altered_columns_are_refused_or_harmless(void **state)
{
    AUTO(profile) window = example_everything();
    msgpack_sbuffer packed;
    msgpack_sbuffer_init(&packed);
    g_array_unref(columns_pack(window, &packed));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int refused = 0;
    for (size_t at = 0; at < packed.size; at += 2) {
        char good = packed.data[at];
        packed.data[at] = (char)g_rand_int(random);
        AUTO(profile) back = columns_unpack(packed.data, packed.size, NULL);
        packed.data[at] = good;
        refused += !back;
        if (back)
            g_bytes_unref(export_to_memory(export_format_find(at % 4 ? "json" : "folded", NULL),
                                           back, NULL, NULL));
    }
    assert_in_range(refused, 100, packed.size / 2 - 100);
    msgpack_sbuffer_destroy(&packed);
}

static char *save_samples(uint64_t run, uint32_t sequence, int count)
{
    AUTO(profile) window = example_window(run, sequence);
    example_samples(window, (struct sample){0}, 0, count);
    return save(window);
}

static uint32_t count_latest(const char *const *paths)
{
    AUTO(reader) reader = reader_open(paths, NULL);
    AUTO(selection) latest = selection_new(reader, &(struct filter_terms){0}, NULL);
    AUTO(profile) all = selection_merge(latest, NULL);
    return all->samples.count - 1;
}

static void readers_take_the_latest_run_and_pass_over_damage(void **state)
{
    g_autofree char *old = save_samples(9, 0, 1);
    g_autofree char *first = save_samples(2, 1, 10);
    g_autofree char *damaged = save_samples(2, 2, 100);
    g_free(save_samples(2, 3, 1000));
    assert_int_equal(truncate(damaged, 30), 0);
    assert_int_equal(mkfifo("data/pipe.cprof", 0600), 0);
    assert_int_equal(count_latest((const char *[]){"data", first, NULL}), 1010);
    assert_int_equal(count_latest((const char *[]){old, first, NULL}), 11);

    AUTO(store) store = store_open("data", NULL, NULL);
    AUTO(profile) run = store_read_run(store, 2, NULL);
    assert_int_equal(run->samples.count - 1, 1010);
    GError *error = NULL;
    assert_null(reader_open(NULL, &error));
    assert_error_says(&error, "there is no cprof.data here");
    assert_null(store_open("data/", NULL, &error));
    assert_error_says(&error, "another cprof is recording");
}

int main(void)
{
    log_set_level(LOG_LEVEL_QUIET);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(windows_come_back_as_they_were),
        SCRATCH_TEST(a_steady_service_takes_at_most_16_bytes_a_sample),
        SCRATCH_TEST(the_summary_needs_no_body),
        SCRATCH_TEST(damage_never_reads_as_other_data),
        cmocka_unit_test(huge_counts_are_refused_unallocated),
        cmocka_unit_test(altered_columns_are_refused_or_harmless),
        SCRATCH_TEST(readers_take_the_latest_run_and_pass_over_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
