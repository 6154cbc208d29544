#include "examples.h"

#include "profile/schema.h"

struct profile *example_window(uint64_t run, uint32_t sequence)
{
    struct profile *profile = profile_new();
    profile->start = EXAMPLE_START + sequence * MINUTE;
    profile->end = profile->start + MINUTE;
    profile->period = EXAMPLE_PERIOD;
    profile->run = run;
    profile->sequence = sequence;
    return profile;
}

uint32_t example_thread(struct profile *profile, const char *process, uint32_t pid, uint32_t tid,
                        int64_t birth)
{
    struct process owner = {.birth = birth, .pid = pid, .name = profile_intern(profile, process)};
    struct thread thread = {
        .birth = birth, .process = table_intern(&profile->processes, &owner), .tid = tid};
    thread.name = tid == pid ? owner.name : profile_intern(profile, "worker");
    return table_intern(&profile->threads, &thread);
}

uint32_t example_stack(struct profile *profile, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    uint32_t stack = NONE;
    for (char **name = names; *name; name++)
        stack = profile_push_frame(profile, stack,
                                   profile_named_frame(profile, FUNCTION_NATIVE, *name));
    return stack;
}

void example_samples(struct profile *profile, struct sample like, int64_t offset, int count)
{
    like.weight = like.weight ?: profile->period;
    for (int i = 0; i < count; i++) {
        like.time = profile->start + offset + i * profile->period;
        table_append(&profile->samples, &like);
    }
}

struct profile *example_service(uint32_t sequence, int samples)
{
    enum {
        FUNCTIONS = 1500,
        STACKS = 4000,
        THREADS = 8
    };
    struct profile *profile = example_window(1, sequence);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t stacks[STACKS] = {NONE};
    for (int i = 1; i < STACKS; i++) {
        stacks[i] = stacks[g_rand_int_range(random, 0, i)];
        for (int more = g_rand_int_range(random, 1, 6); more > 0; more--) {
            int number = g_rand_int_range(random, 0, FUNCTIONS);
            g_autofree char *name =
                g_strdup_printf("service::Handler%x::step", number * 2654435761U);
            struct function function = {.name = profile_intern(profile, name)};
            struct frame frame = {table_intern(&profile->functions, &function),
                                  .address = number * 512 + g_rand_int_range(random, 0, 4) * 37};
            stacks[i] =
                profile_push_frame(profile, stacks[i], table_intern(&profile->frames, &frame));
        }
    }
    for (int i = 0; i < THREADS; i++)
        example_thread(profile, "service", 100, 100 + i, 1);
    g_rand_set_seed(random, sequence);
    int64_t step = MINUTE / samples;
    for (int i = 0; i < samples; i++) {
        double hot = g_rand_double(random);
        struct sample sample = {.thread = g_rand_int_range(random, 1, THREADS + 1),
                                .stack = stacks[1 + (int)(hot * hot * hot * (STACKS - 1))]};
        int64_t offset = step * i + (int64_t)(g_rand_double(random) * (double)step);
        example_samples(profile, sample, offset - offset % MICROSECOND, 1);
    }
    return profile;
}

static uint64_t random_cell(GRand *random, const struct profile *profile,
                            const struct column *column, uint32_t id)
{
    uint64_t bits = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
                    g_rand_int_range(random, 0, 64);
    uint64_t sign = column->may_be_negative && g_rand_boolean(random) ? -1 : 1;
    switch (column->kind) {
    case COLUMN_REFERENCE:
        return bits % schema_table(profile, column->target)->count;
    case COLUMN_CHAIN:
        return bits % id;
    case COLUMN_AMOUNT:
        return sign * (bits >> 16);
    case COLUMN_RUN:
        return NONE;
    default:
        bits = column->max ? bits % (column->max + 1) : sign * bits;
        return column->microseconds ? bits - bits % MICROSECOND : bits;
    }
}

static void add_random_row(GRand *random, struct profile *profile, enum table_id id)
{
    struct table *table = schema_table(profile, id);
    g_autofree void *row = g_malloc0(table->row_size);
    for (const struct column *column = schema[id].columns; column->name; column++)
        column_set(column, row, random_cell(random, profile, column, table->count));
    if (id == TABLE_markers) {
        struct marker *marker = row;
        uint32_t count = profile_count_fields(profile, marker->marker_type);
        marker->values = count ? profile->values.count : NONE;
        marker->pair = 0;
        while (count--)
            add_random_row(random, profile, TABLE_values);
    }
    (table->key_size ? table_intern : table_append)(table, row);
}

struct profile *example_random(uint32_t seed)
{
    struct profile *profile = example_window(seed, seed % 100);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = 0; i < 30; i++) {
        char text[8];
        for (size_t at = 0; at < sizeof text; at++)
            text[at] = (char)g_rand_int_range(random, 0, 140);
        strings_intern(&profile->strings, text, g_rand_int_range(random, 1, sizeof text));
    }
    for (enum table_id id = TABLE_strings + 1; id < TABLE_COUNT; id++) {
        for (int rows = g_rand_int_range(random, -4, 40); rows > 0 && id != TABLE_values; rows--)
            add_random_row(random, profile, id);
    }
    return profile;
}
