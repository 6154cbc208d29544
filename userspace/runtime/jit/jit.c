/* Any JIT that writes /tmp/perf-PID.map or a jitdump, which it maps to show where that is. */
#include <fcntl.h>

#include "base/array.h"
#include "base/clock.h"
#include "binary/jit_log.h"
#include "process/procfs.h"
#include "runtime/jit/formats.h"
#include "runtime/runtime.h"

#define SEARCH_DELAY_MIN (10 * MILLISECOND)
#define SEARCH_DELAY_MAX (5 * SECOND)
/* A file's time comes from a coarse clock. */
#define FILE_CLOCK_LAG (10 * MILLISECOND)
/* So that a long file does not hold up one drain. */
#define READS_AT_ONCE 16

struct jit {
    struct target *target;
    struct code_map map;
    uint32_t own_pid; /* in its own PID namespace */
    struct binary *file;
    bool is_dump;
    struct jitdump dump;
    struct jit_log_head head; /* as of the last read */
    uint64_t offset;
    GByteArray *unused;  /* read, and not yet parsed */
    int64_t read_at;     /* all that was written before then has been read */
    int64_t replaced_at; /* the file was written anew, and says nothing about earlier code */
    int64_t next_search;
    int64_t search_delay;
};

static void *attach(struct target *target, const void *study, uint64_t bias, GError **error)
{
    struct jit *jit = g_new(struct jit, 1);
    *jit = (struct jit){target, .own_pid = procfs_own_pid(target->process->pid),
                        .unused = g_byte_array_new()};
    code_map_init(&jit->map);
    return jit;
}

static void start_over(struct jit *jit)
{
    code_map_clear(&jit->map);
    code_map_init(&jit->map);
    g_bytes_unref(jit->dump.next_lines);
    jit->dump = (struct jitdump){0};
    jit->offset = jit->unused->len = 0;
}

static void detach(void *state)
{
    struct jit *jit = state;
    start_over(jit);
    code_map_clear(&jit->map);
    g_byte_array_unref(jit->unused);
    binary_unref(jit->file);
    g_free(jit);
}

static void choose_file(struct jit *jit)
{
    const struct live_process *process = jit->target->process;
    g_autofree char *dump_name = g_strdup_printf("/jit-%u.dump", jit->own_pid);
    g_autofree char *map_path = g_strdup_printf("/tmp/perf-%u.map", jit->own_pid);
    const char *path = map_path;
    ARRAY_FOREACH (const struct mapping, mapping, process->space->mappings) {
        if (mapping->backing && g_str_has_suffix(mapping->backing->path, dump_name))
            path = mapping->backing->path;
    }
    int root = process->root_fd < 0 ? procfs_open_root(process->pid)
                                    : fcntl(process->root_fd, F_DUPFD_CLOEXEC, 0);
    jit->is_dump = path != map_path;
    jit->file = root < 0 ? NULL : binary_new(-1, root, path);
}

/* Returns false once it has come to what is later than `time`. */
static bool parse(struct jit *jit, int64_t time)
{
    int64_t written = jit->head.modified - clock_unix() + clock_monotonic() + FILE_CLOCK_LAG;
    bool is_early = false;
    GByteArray *bytes = jit->unused;
    size_t used = jit->is_dump
                      ? jitdump_parse(&jit->dump, &jit->map, bytes->data, bytes->len, time, written,
                                      &is_early)
                      : perf_map_parse(&jit->map, (char *)bytes->data, bytes->len, written);
    /* No line is that long. */
    g_byte_array_remove_range(bytes, 0,
                              !is_early && bytes->len - used > JIT_LOG_PIECE ? bytes->len : used);
    return !is_early;
}

/* An earlier process with this pid may have left a map, and another user may have planted one. */
static bool is_its_own(const struct jit *jit, const struct jit_log_head *head)
{
    const struct live_process *process = jit->target->process;
    int64_t birth = (int64_t)process->birth - clock_monotonic() + clock_unix();
    return jit->is_dump || jit->head.inode == head->inode ||
           (head->modified + FILE_CLOCK_LAG >= birth &&
            (!head->owner || head->owner == procfs_status_number(process->pid, "Uid")));
}

static bool read_more(struct jit *jit)
{
    int64_t now = clock_monotonic();
    struct jit_log_head head;
    g_autoptr(GBytes) piece =
        binary_read_jit_log(jit->target->reader, jit->file, jit->offset, &head);
    if (!piece || !is_its_own(jit, &head))
        return false;
    bool is_another = jit->offset && (head.inode != jit->head.inode || head.size < jit->offset);
    jit->head = head;
    if (is_another) {
        start_over(jit);
        jit->replaced_at = now;
        return true;
    }
    g_byte_array_append(jit->unused, g_bytes_get_data(piece, NULL), g_bytes_get_size(piece));
    jit->offset += g_bytes_get_size(piece);
    if (jit->offset >= head.size)
        jit->read_at = now;
    return true;
}

/* Returns whether all that the file says up to `time` is in the map. */
static bool catch_up(struct jit *jit, int64_t time)
{
    if (!jit->file && time >= jit->next_search)
        choose_file(jit);
    for (int reads = 0; jit->file && reads < READS_AT_ONCE; reads++) {
        if ((jit->unused->len && !parse(jit, time)) || time < jit->read_at)
            return true;
        if (read_more(jit))
            continue;
        g_clear_pointer(&jit->file, binary_unref);
        jit->search_delay = CLAMP(2 * jit->search_delay, SEARCH_DELAY_MIN, SEARCH_DELAY_MAX);
        jit->next_search = time + jit->search_delay;
    }
    /* The file may have been removed. What it said is all there is to know. */
    return !jit->file;
}

static void add_frames(void *state, struct runtime_stack *stack)
{
    struct jit *jit = state;
    if (!memchr(stack->states, NATIVE_GENERATED, stack->frame_count) ||
        !catch_up(jit, stack->time) || stack->time < jit->replaced_at)
        return;
    for (uint32_t i = 0; i < stack->frame_count; i++) {
        uint64_t address = stack->frames[i].address;
        const struct jit_code *code = stack->states[i] == NATIVE_GENERATED
                                          ? code_map_at(&jit->map, address, stack->time)
                                          : NULL;
        if (code)
            runtime_stack_add(
                stack, (struct script_frame){
                           .function = code->function,
                           .line = script_function_line(code->function, address - code->start),
                           .native = i,
                           .place = SCRIPT_REPLACES_NATIVE,
                       });
    }
}

const struct runtime jit_map_runtime = {
    .name = "JIT maps",
    .attach = attach,
    .detach = detach,
    .add_frames = add_frames,
};
