#include "unwind/kernel_frames.h"

#include "base/array.h"

#define GENERATED_CODE_MAX 4096
#define KEPT_ADDRESSES_MAX 16384

struct known_address {
    uint64_t address;
    /* key ends */
    const char *name; /* interned; outlasts the window, since asking the kernel is slow */
    uint32_t frame;
};

struct generated_code {
    uint64_t start;
    uint64_t end;
    char *name;
};

struct kernel_frames {
    struct query *query;
    struct table known;   /* in the kernel proper, whose code never changes */
    struct table passing; /* in modules and generated code */
    GArray *generated;    /* added since cprof started */
};

static void generated_code_clear(void *code)
{
    g_free(((struct generated_code *)code)->name);
}

struct kernel_frames *kernel_frames_new(struct query *query)
{
    struct kernel_frames *frames = g_new(struct kernel_frames, 1);
    frames->query = query;
    table_init(&frames->known, sizeof(struct known_address), sizeof(uint64_t));
    table_init(&frames->passing, sizeof(struct known_address), sizeof(uint64_t));
    frames->generated = g_array_new(FALSE, FALSE, sizeof(struct generated_code));
    g_array_set_clear_func(frames->generated, generated_code_clear);
    return frames;
}

void kernel_frames_free(struct kernel_frames *frames)
{
    table_clear(&frames->known);
    table_clear(&frames->passing);
    g_array_unref(frames->generated);
    g_free(frames);
}

void kernel_frames_reset(struct kernel_frames *frames)
{
    if (frames->known.count > KEPT_ADDRESSES_MAX)
        table_truncate(&frames->known, 1);
    TABLE_FOREACH (struct known_address, known, &frames->known)
        known->frame = NONE;
    kernel_frames_end_drain(frames);
}

void kernel_frames_end_drain(struct kernel_frames *frames)
{
    if (frames->passing.count > 1)
        table_truncate(&frames->passing, 1);
}

void kernel_frames_follow(struct kernel_frames *frames, const struct change *change)
{
    kernel_frames_end_drain(frames);
    for (guint i = frames->generated->len; i-- > 0;) {
        const struct generated_code *code =
            &g_array_index(frames->generated, struct generated_code, i);
        if (code->start < change->end && change->start < code->end)
            g_array_remove_index_fast(frames->generated, i);
    }
    if (change->kind == CHANGE_KERNEL_CODE_ADDED && frames->generated->len < GENERATED_CODE_MAX) {
        struct generated_code code = {change->start, change->end, g_strdup(change->name)};
        g_array_append_val(frames->generated, code);
    }
}

static struct kernel_symbol find_symbol(struct kernel_frames *frames, uint64_t address)
{
    ARRAY_FOREACH (const struct generated_code, code, frames->generated) {
        if (address >= code->start && address < code->end)
            return (struct kernel_symbol){code->name, "bpf"};
    }
    struct kernel_symbol symbol = query_kernel_symbol(frames->query, address);
    /* A BPF program's symbol is "bpf_prog_" and a hash of 16 digits. */
    if (symbol.name && g_str_has_prefix(symbol.name, "bpf_prog_") &&
        strspn(symbol.name + strlen("bpf_prog_"), "0123456789abcdef") == 16)
        symbol.module = "bpf";
    return symbol;
}

static uint32_t frame_of(struct profile *profile, struct kernel_symbol symbol)
{
    struct library library = {
        .name = profile_intern(profile, symbol.module ? symbol.module : "vmlinux"),
        .path = profile_intern(profile, "[kernel]"),
    };
    struct function function = {
        .name = profile_intern(profile, symbol.name ? symbol.name : "[unknown]"),
        .library = table_intern(&profile->libraries, &library),
        .kind = FUNCTION_KERNEL,
    };
    struct frame frame = {.function = table_intern(&profile->functions, &function)};
    return table_intern(&profile->frames, &frame);
}

uint32_t kernel_frames_get(struct kernel_frames *frames, struct profile *profile, uint64_t address)
{
    struct known_address met = {address};
    struct known_address *known = table_row(&frames->known, table_find(&frames->known, &met));
    if (known->name && known->frame == NONE)
        known->frame = frame_of(profile, (struct kernel_symbol){known->name});
    if (known->frame == NONE)
        known = table_row(&frames->passing, table_find(&frames->passing, &met));
    if (known->frame != NONE)
        return known->frame;

    struct kernel_symbol symbol = find_symbol(frames, address);
    met.frame = frame_of(profile, symbol);
    met.name = symbol.module ? NULL : g_intern_string(symbol.name);
    if (symbol.name)
        table_intern(symbol.module ? &frames->passing : &frames->known, &met);
    return met.frame;
}
