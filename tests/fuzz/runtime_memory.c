/*
 * What is read from Python, V8 and HotSpot. Each is attached to a real process first. From then on
 * the input stands for the record's notes and attachments, and for all of the process's memory.
 */
#include <sys/prctl.h>

#include "base/clock.h"
#include "process/procfs.h"
#include "runtime/runtimes.h"

#define NOTES 4

bool __real_memory_read(struct memory *memory, const struct live_process *process, uint64_t address,
                        void *buffer, size_t size);

static struct runtimes *runtimes;
static struct live_process *processes[RUNTIME_HOTSPOT + 1];
static const uint8_t *heap;
static size_t heap_size;
static unsigned attached;

bool __wrap_memory_read(struct memory *memory, const struct live_process *process, uint64_t address,
                        void *buffer, size_t size)
{
    if (!heap)
        return __real_memory_read(memory, process, address, buffer, size);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)buffer)[i] = heap[(address + i) % heap_size];
    return true;
}

static void note_setup(void *context, struct runtime_key key, const struct runtime_setup *setup)
{
    attached |= setup ? setup->kinds : 0;
}

static void ignore_file(void *context, struct file *file)
{
}

static void die_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static struct live_process *attach_to(enum runtime_kind kind, const char *const *command)
{
    GPid pid = 0;
    if (!g_spawn_async(NULL, (char **)command, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL, &pid,
                       NULL))
        abort();
    struct live_process *process = process_new(pid, 1);
    for (int tries = 0; !(attached >> kind & 1); tries++) {
        g_assert(tries < 300);
        g_usleep(200 * 1000);
        struct procfs_stat stat = {0};
        procfs_read_stat(pid, &stat);
        process->image = process->first_stack = stat.first_stack;
        procfs_fill_mappings(pid, &process->space);
        runtimes_note_file(runtimes, process);
        runtimes_see(runtimes, process, clock_monotonic());
        runtimes_end_drain(runtimes);
    }
    return process;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    binary_reader_serve_if_child(*count, *arguments);
    static struct known_functions known;
    runtimes = runtimes_new(binary_reader_new(&(struct binary_reader_options){10 * SECOND}),
                            file_pool_new(ignore_file, NULL),
                            &(struct runtime_kernel){note_setup, NULL, &known});
    g_autofree char *folder = g_path_get_dirname(**arguments);
    g_autofree char *java = g_build_filename(folder, "seeds", "Idle.java", NULL);
    const char *const commands[][4] = {
        [RUNTIME_PYTHON] = {"/usr/bin/python3", "-c", "import signal; signal.pause()"},
        [RUNTIME_V8] = {"node", "-e", "setInterval(() => {}, 1e6)"},
        [RUNTIME_HOTSPOT] = {"java", java},
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(processes); kind++)
        processes[kind] = attach_to(kind, commands[kind]);
    return 0;
}

static void ignore_tag(void *context, const char *key, const char *value)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct frame_note notes[NOTES];
    struct attachment head;
    if (size < sizeof notes + sizeof head + 8)
        return 0;
    memcpy(notes, data, sizeof notes);
    memcpy(&head, data + sizeof notes, sizeof head);
    heap = data + sizeof notes + sizeof head;
    heap_size = data + size - heap;

    /* The kernel side vouches for the runtime and for sizes. */
    head.runtime %= G_N_ELEMENTS(processes);
    head.size = MIN(heap_size, head.size % ATTACHMENT_BYTES_MAX) / 8 * 8;
    struct user_frame frames[NOTES];
    uint8_t states[NOTES];
    for (size_t i = 0; i < NOTES; i++) {
        notes[i].runtime = head.runtime;
        notes[i].sp = 64 * i;
        frames[i] = (struct user_frame){notes[i].words[2], notes[i].sp};
        states[i] = notes[i].key % 2 ? NATIVE_GENERATED : NATIVE_IN_FILE;
    }
    g_autofree uint8_t *bytes = g_malloc(sizeof head + head.size);
    memcpy(mempcpy(bytes, &head, sizeof head), heap, head.size);
    struct attachments attachments = {bytes, bytes + sizeof head + head.size};
    static struct script_frame added[SCRIPT_FRAMES_MAX];
    runtimes_take(runtimes, processes[head.runtime], attachments, &(struct tag_sink){ignore_tag});
    runtimes_add_frames(
        runtimes, processes[head.runtime],
        &(struct runtime_stack){1, true, frames, states, NOTES, notes, NOTES, attachments, added});
    return 0;
}
