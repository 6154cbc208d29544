#include "unwind/namer.h"

#include "profile/expand.h"
#include "unwind/advice.h"
#include "unwind/native_frames.h"

/* The offsets in one file that await their names. */
struct batch {
    struct file *file; /* while offsets can still be added */
    struct binary *binary;
    char *path;
    GArray *offsets;
    GArray *frames; /* the stand-in for each offset */
    struct binary_names *names;
    uint32_t library;
};

struct namer {
    struct worker *worker;
    struct binary_reader *reader; /* used only by the worker */
    int64_t earlier_readers_cpu;  /* the same */
    GPtrArray *batches;           /* of the present window */
};

struct closed_window {
    struct profile *profile;
    GPtrArray *batches;
    struct origin {
        const struct batch *batch;
        uint32_t index;
    } * origins; /* by frame */
};

static void batch_free(void *pointer)
{
    struct batch *batch = pointer;
    if (batch->file)
        batch->file->naming = NULL;
    g_clear_pointer(&batch->binary, binary_unref);
    g_clear_pointer(&batch->names, binary_names_free);
    g_array_unref(batch->offsets);
    g_array_unref(batch->frames);
    g_free(batch->path);
    g_free(batch);
}

struct namer *namer_new(struct worker *worker, const struct binary_reader_options *options)
{
    struct namer *namer = g_new(struct namer, 1);
    *namer = (struct namer){worker, binary_reader_new(options), 0,
                            g_ptr_array_new_with_free_func(batch_free)};
    return namer;
}

void namer_free(struct namer *namer)
{
    g_ptr_array_unref(namer->batches);
    binary_reader_free(namer->reader);
    g_free(namer);
}

static struct batch *batch_of(struct namer *namer, struct file *file)
{
    if (file->naming)
        return file->naming;
    struct batch *batch = file->naming = g_new(struct batch, 1);
    *batch = (struct batch){
        .file = file,
        .path = g_strdup(file->path),
        .offsets = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .frames = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
    g_ptr_array_add(namer->batches, batch);
    return batch;
}

uint32_t namer_frame(struct namer *namer, struct profile *profile, struct file *file,
                     uint32_t offset)
{
    uint32_t next = profile->frames.count;
    uint32_t frame =
        table_intern(&profile->frames, &(struct frame){.address = offset, .line = file->id});
    if (frame == next) {
        struct batch *batch = batch_of(namer, file);
        g_array_append_val(batch->offsets, offset);
        g_array_append_val(batch->frames, frame);
    }
    return frame;
}

static void look_up(void *context, void *item)
{
    struct binary_reader *reader = ((struct namer *)context)->reader;
    struct batch *batch = item;
    batch->names = binary_find_names(reader, batch->binary,
                                     (uint32_t *)(void *)batch->offsets->data, batch->offsets->len);
    g_clear_pointer(&batch->binary, binary_unref);
}

static void send_batch(struct namer *namer, struct batch *batch)
{
    struct file *file = g_steal_pointer(&batch->file);
    file->naming = NULL;
    /* A file that was never found still gets names, made from its path and the offsets. */
    batch->binary = file->binary ? binary_ref(file->binary) : binary_new(-1, -1, file->path);
    worker_add(namer->worker, look_up, namer, batch);
}

void namer_close_file(struct namer *namer, struct file *file)
{
    if (file->naming)
        send_batch(namer, file->naming);
}

static void expand(void *context, uint32_t id, const struct frame *frame, GArray *frames)
{
    const struct closed_window *window = context;
    const struct origin *origin = &window->origins[id];
    if (origin->batch)
        native_frames_append(window->profile, origin->batch->library,
                             &origin->batch->names->names[origin->index], frames);
}

static void name_window(void *context, void *item)
{
    g_autofree struct closed_window *window = item;
    g_autofree struct origin *origins = g_new0(struct origin, window->profile->frames.count);
    window->origins = origins;
    g_autoptr(GHashTable) problems = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < window->batches->len; i++) {
        struct batch *batch = window->batches->pdata[i];
        batch->library = native_frames_library(window->profile, batch->path, batch->names);
        if (batch->names->problem)
            g_hash_table_insert(problems, GUINT_TO_POINTER(batch->library),
                                (char *)batch->names->problem);
        for (guint index = 0; index < batch->frames->len; index++)
            origins[g_array_index(batch->frames, uint32_t, index)] = (struct origin){batch, index};
    }
    profile_expand_frames(window->profile, expand, window);
    advice_add(window->profile, problems);
    g_ptr_array_unref(window->batches);
}

void namer_close_window(struct namer *namer, struct profile *profile)
{
    for (guint i = 0; i < namer->batches->len; i++) {
        struct batch *batch = namer->batches->pdata[i];
        if (batch->file)
            send_batch(namer, batch);
    }
    struct closed_window *window = g_new(struct closed_window, 1);
    *window = (struct closed_window){profile, namer->batches};
    namer->batches = g_ptr_array_new_with_free_func(batch_free);
    worker_add(namer->worker, name_window, NULL, window);
}

static void replace_reader(void *context, void *reader)
{
    struct namer *namer = context;
    namer->earlier_readers_cpu += binary_reader_cost(namer->reader).cpu;
    binary_reader_free(namer->reader);
    namer->reader = reader;
}

void namer_set_options(struct namer *namer, const struct binary_reader_options *options)
{
    worker_add(namer->worker, replace_reader, namer, binary_reader_new(options));
}

struct binary_reader_cost namer_cost(struct namer *namer)
{
    struct binary_reader_cost cost = binary_reader_cost(namer->reader);
    cost.cpu += namer->earlier_readers_cpu;
    return cost;
}
