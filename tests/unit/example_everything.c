#include "examples.h"

#define TEXT(text) profile_intern(profile, text)
#define ADD(table, type, ...) table_intern(&profile->table, &(struct type){__VA_ARGS__})
#define APPEND(table, type, ...) table_append(&profile->table, &(struct type){__VA_ARGS__})
#define AT(milliseconds) (EXAMPLE_START + (milliseconds)*MILLISECOND)

static uint32_t push(struct profile *profile, uint32_t stack, enum function_kind kind,
                     const char *name)
{
    return profile_push_frame(profile, stack, profile_named_frame(profile, kind, name));
}

/* main, hash_all, and mix inlined into it. */
static uint32_t add_native_stack(struct profile *profile)
{
    uint32_t library = ADD(libraries, library, TEXT("demo"), TEXT("/usr/bin/demo"),
                           TEXT("00112233445566778899aabbccddeeff01234567"), TEXT("x86_64"));
    uint32_t symbol = ADD(symbols, symbol, library, 0x1200, 0x100, TEXT("hash_all"));
    uint32_t outer =
        ADD(functions, function, TEXT("hash_all"), library, TEXT("hash.c"), .line = 10);
    uint32_t inner = ADD(functions, function, TEXT("mix"), library, TEXT("hash.h"), .line = 1);
    ADD(sources, source, TEXT("hash.h"), TEXT("int mix(int x)\n{\n\treturn x * 31;\n}\n"));
    uint32_t stack = example_stack(profile, "main");
    stack = profile_push_frame(profile, stack, ADD(frames, frame, outer, symbol, 0x1234, 17));
    return profile_push_frame(profile, stack, ADD(frames, frame, inner, symbol, 0x1234, 3, 1));
}

static void add_samples(struct profile *profile, uint32_t main, uint32_t worker, uint32_t hashing)
{
    uint32_t label = ADD(functions, function, TEXT("query"), .kind = FUNCTION_LABEL);
    uint32_t category = ADD(categories, category, TEXT("Database"), TEXT("Read"));
    uint32_t root = example_stack(profile, "main");
    uint32_t labelled =
        profile_push_frame(profile, root, ADD(frames, frame, label, .category = category));
    labelled = push(profile, labelled, FUNCTION_NATIVE, "scan");
    uint32_t tags = profile_set_tag(profile, NONE, TEXT("tenant"), TEXT("acme"));
    tags = profile_set_tag(profile, tags, TEXT("route"), TEXT("/buy"));

    example_samples(profile, (struct sample){.thread = main, .stack = labelled, .tags = tags},
                    100 * MILLISECOND, 20);
    example_samples(profile, (struct sample){.thread = main, .stack = hashing}, 0, 60);
    example_samples(profile, (struct sample){.thread = main, .stack = hashing, .delay = 80000},
                    60 * MILLISECOND, 1);
    uint32_t reading =
        push(profile, example_stack(profile, "main/scan"), FUNCTION_KERNEL, "vfs_read");
    example_samples(profile, (struct sample){.thread = worker, .stack = reading}, 0, 7);
    example_samples(profile, (struct sample){.thread = worker}, 10 * MILLISECOND, 2);
    APPEND(waits, sample, AT(200), 2500 * MILLISECOND, main,
           push(profile, root, FUNCTION_WAIT, "[sleep]"));

    uint32_t script =
        push(profile, push(profile, NONE, FUNCTION_JIT, "stub"), FUNCTION_SCRIPT, "handle");
    uint32_t after_exec = example_thread(profile, "node", 100, 100, 2);
    example_samples(
        profile,
        (struct sample){.thread = after_exec, .stack = script, .weight = 2 * EXAMPLE_PERIOD},
        4 * SECOND, 5);
    uint32_t hostile = example_thread(profile, EXAMPLE_HOSTILE, 200, 201, 3);
    example_samples(profile,
                    (struct sample){.thread = hostile,
                                    .stack = push(profile, NONE, FUNCTION_NATIVE, EXAMPLE_HOSTILE)},
                    0, 3);
}

static void add_markers(struct profile *profile, uint32_t thread, uint32_t stack)
{
    const struct {
        const char *key;
        enum field_format format;
        const char *text;
        int64_t number;
    } fields[] = {
        {"type", FIELD_STRING, "a \"b\""},
        {"url", FIELD_URL, "https://example.org/"},
        {"a} b", FIELD_PATH, "/etc/hosts"},
        {"level", FIELD_NAME, "warning"},
        {"count", FIELD_INTEGER, .number = -7},
        {"ratio", FIELD_REAL, .number = 0x3fd0000000000000},
        {"nan", FIELD_REAL, .number = -1},
        {"size", FIELD_BYTES, .number = 4096},
        {"waited", FIELD_DURATION, .number = 1500},
        {"queued", FIELD_TIME, .number = AT(5)},
        {"flow", FIELD_FLOW, .number = -2},
        {"done", FIELD_FLOW_END, .number = 0xa1},
    };
    uint32_t chain = NONE;
    uint32_t values = profile->values.count;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        chain = ADD(fields, field, chain, TEXT(fields[i].key), fields[i].format);
        APPEND(values, value, fields[i].number, TEXT(fields[i].text));
    }
    uint32_t network =
        ADD(marker_types, marker_type, TEXT("Network"), 1, chain, MARKER_IN_OVERVIEW);
    uint32_t phase = ADD(marker_types, marker_type, TEXT("phase"));
    APPEND(markers, marker, AT(10), AT(30), 0, thread, network, MARKER_INTERVAL, stack, values);
    APPEND(markers, marker, AT(40), 0, 0, thread, phase, MARKER_INSTANT);
    APPEND(markers, marker, AT(50), 0, 9, thread, phase, MARKER_OPEN);
    APPEND(markers, marker, AT(70), AT(70), 0, thread, phase, MARKER_CLOSE);
}

static void add_memory_and_counters(struct profile *profile, uint32_t main, uint32_t worker)
{
    uint32_t kept = example_stack(profile, "main/keep");
    uint32_t freed = example_stack(profile, "main/borrow");
    APPEND(allocations, allocation, AT(3), -4096, 0x7f0000001000, worker, freed);
    APPEND(allocations, allocation, AT(1), 4096, 0x7f0000001000, main, freed);
    APPEND(allocations, allocation, AT(2), 1024, 0x7f0000002000, worker, kept);
    APPEND(allocations, allocation, AT(4), -512, 0x7f0000003000, main, freed);

    uint32_t process = profile_threads(profile)[main].process;
    uint32_t memory = ADD(counters, counter, process, TEXT("Resident"), COUNTER_BYTES);
    uint32_t queue = ADD(counters, counter, process, TEXT("queue"), COUNTER_NUMBER);
    uint32_t energy = ADD(counters, counter, NONE, TEXT("Package"), COUNTER_MICROJOULES);
    for (int64_t i = 1; i <= 3; i++) {
        APPEND(readings, reading, AT(100 * i), i << 20, memory);
        APPEND(readings, reading, AT(100 * i), 2 - i, queue);
        APPEND(readings, reading, AT(100 * i), 3600 * i, energy);
    }
}

struct profile *example_everything(void)
{
    struct profile *profile = example_window(7, 0);
    uint32_t main = example_thread(profile, "demo", 100, 100, 1);
    uint32_t worker = example_thread(profile, "demo", 100, 101, 1);
    profile_threads(profile)[worker].start = AT(-5);
    profile_threads(profile)[worker].end = AT(15);
    profile_processes(profile)[1].end = AT(3000);
    profile_processes(profile)[1].tags = profile_set_tag(profile, NONE, TEXT("pod"), TEXT("web-1"));
    uint32_t hashing = add_native_stack(profile);
    add_samples(profile, main, worker, hashing);
    add_markers(profile, main, hashing);
    add_memory_and_counters(profile, main, worker);
    APPEND(pauses, pause, AT(3100), AT(3900), TEXT("cprof ctl pause"));
    profile_add_tally(profile, TALLY_STACKS, STACKS_WHOLE, 3);
    profile_add_tally(profile, TALLY_STACKS, "broken", 1);
    profile_add_tally(profile, TALLY_LOSS, "buffer full", 4);
    profile_add_tally(profile, TALLY_COST, "agent", 1500 * MICROSECOND);
    profile_add_tally(profile, TALLY_MEMORY, "agent", 1 << 20);
    profile_add_tally(profile, TALLY_ADVICE, "install symbols", 2);
    profile_set_fact(profile, FACT_HOST, FACT_HOSTNAME, "example");
    profile_set_fact(profile, FACT_HOST, FACT_CPUS, "4");
    profile_set_fact(profile, FACT_CONFIGURATION, "Frequency", "1000 Hz");
    return profile;
}
