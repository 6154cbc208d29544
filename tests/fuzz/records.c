/* What a process can send: marker records, and stacks of labels. */
#include "probe/events.h"
#include "probe/labels.h"
#include "profile/validate.h"

static void ignore_process(void *context, const struct live_process *process, uint32_t row)
{
}

static void ignore_removal(void *context, struct live_process *process)
{
}

/* As the kernel side frames them: only the contents are the process's. */
static struct record *frame_input(const uint8_t *data, size_t size)
{
    size_t padded = (size + 7) / 8 * 8;
    size_t used = size / 8 * 8;
    struct record header = {
        .time = 1000000,
        .pid = 1,
        .tid = 1,
        .payload_size = sizeof(struct probe_payload) + padded,
        .label_size = sizeof(struct label_block) + used,
    };
    struct record *record = g_malloc0(sizeof header + header.payload_size + header.label_size);
    *record = header;
    struct probe_payload *payload = (void *)(record + 1);
    payload->size = size;
    memcpy(payload->bytes, data, size);
    struct label_block *block = (void *)record_labels(record);
    memcpy(block->process_name, data, MIN(size, sizeof block->process_name));
    block->thread.state = used;
    memcpy(block + 1, data, used);
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > CPROF_PAYLOAD_MAX)
        return 0;
    struct tracker *tracker =
        tracker_new(&(struct tracker_observer){.process_removed = ignore_removal});
    struct live_thread *thread =
        tracker_see(tracker, &(struct sighting){.pid = 1,
                                                .tid = 1,
                                                .process_name = (char[COMM_SIZE]){""},
                                                .thread_name = (char[COMM_SIZE]){""}});
    struct window window = {.process_added = ignore_process};
    struct programs programs = {&window, tracker};
    programs_init(&programs);
    /* There is no kernel to ask for other threads. */
    programs_get(&programs, thread->process)->next_thread_search = INT64_MAX;
    g_autofree struct record *record = frame_input(data, size);
    for (int round = 0; round < 2; round++) {
        window_begin(&window, 1, "host");
        events_take(&programs, record, thread);
        labels_annotate(&programs, record, thread, &(struct annotations){0});
        events_close_window(&programs);
        if (!profile_validate(window.profile, NULL))
            abort();
        profile_free(window.profile);
    }
    programs_clear(&programs);
    tracker_free(tracker);
    return 0;
}
