#include "probe/labels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/array.h"
#include "base/clock.h"

#define TAGS_MAX 32

enum {
    TEXT_NAME,
    TEXT_TEXT,
    TEXT_CATEGORY,
    TEXT_SUBCATEGORY,
    TEXTS
};

struct reading_labels {
    struct programs *programs;
    struct program *program;
    struct annotations *annotations;
    uint64_t leaf_sp;
    unsigned tags;
};

static size_t block_used(const struct label_block *block)
{
    return block->thread.state & UINT16_MAX;
}

#define BLOCKS_FOREACH(block, record)                                                              \
    for (const struct label_block *block = (const void *)record_labels(record);                    \
         (const uint8_t *)block < record_labels(record) + (record)->label_size;                    \
         block = (const void *)((const char *)(block + 1) + block_used(block)))

void labels_take_names(const struct record *record, struct live_thread *thread)
{
    bool has_process_name = false;
    bool has_thread_name = false;
    BLOCKS_FOREACH(block, record)
    {
        if (*block->process_name && !has_process_name)
            thread->process->renamed |=
                long_name_set(thread->process->long_name, block->process_name);
        if (*block->thread.name && !has_thread_name)
            thread->renamed |= long_name_set(thread->long_name, block->thread.name);
        has_process_name |= *block->process_name != 0;
        has_thread_name |= *block->thread.name != 0;
    }
}

static uint64_t hash_texts(const char *const texts[TEXTS])
{
    uint64_t hash = 0;
    for (int i = 0; i < TEXTS; i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), hash);
    return hash;
}

static uint32_t new_label_frame(struct window *window, const char *const texts[TEXTS])
{
    struct profile *profile = window->profile;
    struct function function = {profile_intern(profile, texts[TEXT_NAME]), .kind = FUNCTION_LABEL};
    if (*texts[TEXT_TEXT]) {
        g_autofree char *name = g_strconcat(texts[TEXT_NAME], " ", texts[TEXT_TEXT], NULL);
        function.public_name = function.name ?: profile_intern(profile, "[label]");
        function.name = profile_intern(profile, name);
    }
    struct frame frame = {
        .function = table_intern(&profile->functions, &function),
        .category = window_category(window, texts[TEXT_CATEGORY], texts[TEXT_SUBCATEGORY]),
    };
    return table_intern(&profile->frames, &frame);
}

/* Past the limit, a label keeps its name and loses its text. */
static uint32_t label_frame(struct reading_labels *reading, const char *const texts[TEXTS])
{
    struct window *window = reading->programs->window;
    const char *shown[TEXTS] = {texts[0], texts[1], texts[2], texts[3]};
    struct known_name *known =
        program_name(reading->programs, reading->program, NAME_LABEL, hash_texts(shown));
    if (!known) {
        shown[TEXT_TEXT] = "";
        known =
            program_name(reading->programs, reading->program, NAME_BARE_LABEL, hash_texts(shown));
    }
    if (!known)
        return profile_named_frame(window->profile, FUNCTION_LABEL, "[too many labels]");
    return known->ids[0] = known->ids[0] ?: new_label_frame(window, shown);
}

static void add_tag(struct reading_labels *reading, const char *const texts[TEXTS])
{
    struct profile *profile = reading->programs->window->profile;
    struct known_name *known =
        *texts[TEXT_NAME] && reading->tags++ < TAGS_MAX
            ? program_name(reading->programs, reading->program, NAME_TAG, hash_texts(texts))
            : NULL;
    if (!known)
        return;
    if (!known->ids[0]) {
        known->ids[0] = profile_intern(profile, texts[TEXT_NAME]);
        known->ids[1] = profile_intern(profile, texts[TEXT_TEXT]);
    }
    reading->annotations->tags =
        profile_set_tag(profile, reading->annotations->tags, known->ids[0], known->ids[1]);
}

static bool split_entry(const struct cprof_entry *entry, const char *end, const char *texts[TEXTS])
{
    const char *next = (const char *)(entry + 1);
    if (next > end || entry->size % 8 || entry->size > end - (const char *)entry)
        return false;
    end = (const char *)entry + entry->size;
    for (int i = 0; i < TEXTS; i++) {
        texts[i] = next;
        next = next < end ? memchr(next, '\0', MIN(end - next, CPROF_LABEL_TEXT_MAX + 1)) : NULL;
        if (!next)
            return false;
        next++;
    }
    return true;
}

static void add_block(struct reading_labels *reading, const struct label_block *block)
{
    const char *end = (const char *)(block + 1) + block_used(block);
    uint64_t place = UINT64_MAX;
    for (const struct cprof_entry *entry = (const void *)(block + 1); (const char *)entry < end;
         entry = (const void *)((const char *)entry + entry->size)) {
        const char *texts[TEXTS];
        if (!split_entry(entry, end, texts)) {
            programs_count_loss(reading->programs, "stacks of labels were damaged");
            return;
        }
        /* A longjmp has left its frame. */
        if (entry->scope && entry->place < reading->leaf_sp)
            continue;
        place = MIN(place, entry->place);
        if (entry->kind == CPROF_ENTRY_TAG)
            add_tag(reading, texts);
        else if (entry->kind == CPROF_ENTRY_LABEL)
            annotations_insert(reading->annotations, place, label_frame(reading, texts));
    }
    if (block->thread.state >> 32) {
        struct profile *profile = reading->programs->window->profile;
        annotations_insert(reading->annotations, place,
                           profile_named_frame(profile, FUNCTION_LABEL, "[more labels]"));
    }
}

static void add_activities(struct reading_labels *reading, const struct record *record)
{
    GArray *activities = program_activities(reading->program, record->tid, false);
    if (!activities)
        return;
    ARRAY_FOREACH (const struct activity, activity, activities) {
        if (activity->id) {
            reading->annotations->task = activity->id;
            reading->annotations->task_start = activity->start;
        }
        if (activity->role == ROLE_RECORDS) {
            int64_t delay = ((int64_t)record->time - activity->since) / MICROSECOND;
            reading->annotations->delay = CLAMP(delay, 1, UINT32_MAX);
        } else if (activity->text) {
            const struct spec *spec =
                &g_array_index(reading->programs->specs, struct spec, role_spec(activity->role));
            const char *texts[TEXTS] = {spec->name, activity->text, "", ""};
            annotations_insert(reading->annotations, activity->place, label_frame(reading, texts));
        }
    }
}

void labels_annotate(struct programs *programs, const struct record *record,
                     struct live_thread *thread, struct annotations *annotations)
{
    struct reading_labels reading = {
        .programs = programs,
        .program = record->label_size ? programs_get(programs, thread->process)
                                      : programs_find(programs, thread->process),
        .annotations = annotations,
        .leaf_sp = record->user_frames ? record_user_frames(record)->sp : 0,
    };
    if (!reading.program)
        return;
    labels_take_names(record, thread);
    BLOCKS_FOREACH(block, record)
    add_block(&reading, block);
    add_activities(&reading, record);
}
