#include "unwind/unwinder.h"

#include "base/clock.h"
#include "unwind/walk.h"

/* The recording loop waits this long, once, for a file that hangs. */
#define RULE_TIMEOUT (500 * MILLISECOND)

static const char *const end_names[WALK_GOES_ON] = {
    [WALK_WHOLE] = STACKS_WHOLE,
    [WALK_TOO_DEEP] = "cut at the depth limit",
    [WALK_LEAF_ONLY] = "innermost frame only",
    [WALK_UNREADABLE] = "cut at unreadable stack memory",
    [WALK_LOST_TRACK] = "cut for want of unwind information",
    [WALK_COPY_ENDED] = "cut before a rule was learned",
    [WALK_CODE_REPLACED] = "cut at code that was just replaced",
};

/* A record that waits for a rule. */
struct pending {
    struct stack_request request;
    struct walk walk;
    struct inserted_frame inserted[];
};

struct unwinder {
    struct file_pool *files;
    uint32_t file_id_round;
    struct binary_reader *reader;
    struct runtimes *runtimes;
    struct rules rules;
    struct code_tables *tables;
    struct kernel_frames *kernel;
    struct stack_builder *builder;
    struct profile *profile;
    GPtrArray *pending;
    GArray *questions; /* one for each of `pending` */
    uint64_t ends[WALK_GOES_ON];
    struct unwinder_stats stats;
};

struct unwinder *unwinder_new(struct capture *capture, struct file_pool *files, struct namer *namer)
{
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    *unwinder = (struct unwinder){
        .files = files,
        .reader = binary_reader_new(&(struct binary_reader_options){.timeout = RULE_TIMEOUT}),
        .tables = code_tables_new(capture),
        .kernel = kernel_frames_new(capture_query(capture)),
        .pending = g_ptr_array_new(),
        .questions = g_array_new(FALSE, FALSE, sizeof(struct rule_query)),
    };
    unwinder->builder = stack_builder_new(namer, unwinder->kernel);
    rules_init(&unwinder->rules, capture_rule_table(capture));
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    stack_builder_free(unwinder->builder);
    kernel_frames_free(unwinder->kernel);
    code_tables_free(unwinder->tables);
    rules_clear(&unwinder->rules);
    binary_reader_free(unwinder->reader);
    g_ptr_array_unref(unwinder->pending);
    g_array_unref(unwinder->questions);
    g_free(unwinder);
}

void unwinder_set_runtimes(struct unwinder *unwinder, struct runtimes *runtimes)
{
    unwinder->runtimes = runtimes;
}

struct binary_reader *unwinder_reader(struct unwinder *unwinder)
{
    return unwinder->reader;
}

void unwinder_begin_window(struct unwinder *unwinder, struct profile *profile)
{
    unwinder->profile = profile;
    kernel_frames_reset(unwinder->kernel);
    stack_builder_begin(unwinder->builder, profile);
}

void unwinder_end_window(struct unwinder *unwinder)
{
    for (int end = 0; end < WALK_GOES_ON; end++)
        profile_add_tally(unwinder->profile, TALLY_STACKS, end_names[end],
                          (int64_t)unwinder->ends[end]);
    memset(unwinder->ends, 0, sizeof unwinder->ends);
}

static void complete(struct unwinder *unwinder, const struct stack_request *request,
                     struct stack_parts parts, struct locator *locator)
{
    parts.record = request->record;
    parts.inserted = request->inserted;
    parts.inserted_count = request->inserted_count;
    parts.runtimes = unwinder->runtimes;
    parts.leaf = request->leaf;
    for (; parts.user_count > 1 && parts.user->sp <= request->floor; parts.user_count--)
        parts.user++;
    uint32_t stack = stack_builder_build(unwinder->builder, &parts, locator);
    const struct stack_slot *slot = &request->slot;
    memcpy((char *)table_row(slot->table, slot->row) + slot->offset, &stack, sizeof stack);
    if (request->record->kind == RECORD_SAMPLE) {
        unwinder->ends[parts.end]++;
        unwinder->stats.samples++;
        unwinder->stats.whole += parts.end == WALK_WHOLE || parts.end == WALK_TOO_DEEP;
        unwinder->stats.missed += record_missed(request->record);
    }
}

/* Takes the walk further, and either completes it or queues its next question. */
static void advance(struct unwinder *unwinder, struct pending *pending,
                    const struct unwind_rule *answer)
{
    struct walk *walk = &pending->walk;
    struct rule_query question;
    walk_run(walk, &unwinder->rules, unwinder->tables, answer, &question);
    if (walk->end == WALK_MISSED_RULE) {
        g_ptr_array_add(unwinder->pending, pending);
        g_array_append_val(unwinder->questions, question);
        return;
    }
    struct stack_parts parts = {
        .user = (const void *)walk->frames->data,
        .user_count = walk->frames->len,
        .end = walk->end,
        .notes = (const void *)walk->notes->data,
        .note_count = walk->notes->len,
    };
    complete(unwinder, &pending->request, parts, &walk->locator);
    walk_clear(walk);
    g_free(pending);
}

static void start_walk(struct unwinder *unwinder, const struct stack_request *request)
{
    size_t inserted_size = request->inserted_count * sizeof *request->inserted;
    struct pending *pending = g_malloc(sizeof *pending + inserted_size);
    pending->request = *request;
    pending->request.inserted = pending->inserted;
    if (inserted_size)
        memcpy(pending->inserted, request->inserted, inserted_size);
    walk_init(&pending->walk, request->record, request->process, unwinder->files,
              unwinder->runtimes);
    advance(unwinder, pending, NULL);
}

void unwinder_submit(struct unwinder *unwinder, const struct stack_request *request)
{
    const struct record *record = request->record;
    if (record->user_frames && !record->table_version)
        code_tables_touch(unwinder->tables, request->process);
    struct stack_parts parts = {
        .user = record_user_frames(record),
        .user_count = code_tables_trusted_frames(unwinder->tables, request->process, record),
        .end = record->end,
        .notes = record_frame_notes(record),
        .note_count = record->frame_notes,
    };
    if (parts.user_count < record->user_frames) {
        parts.end = WALK_CODE_REPLACED;
    } else if (record_missed(record)) {
        start_walk(unwinder, request);
        return;
    }
    struct locator locator;
    locator_init(&locator, request->process, unwinder->files, (int64_t)record->time);
    complete(unwinder, request, parts, &locator);
    locator_clear(&locator);
}

void unwinder_finish(struct unwinder *unwinder)
{
    if (unwinder->file_id_round != file_pool_id_round(unwinder->files)) {
        unwinder->file_id_round = file_pool_id_round(unwinder->files);
        rules_forget_all(&unwinder->rules);
    }
    while (unwinder->pending->len) {
        gsize count = 0;
        g_autofree struct pending **round = (void *)g_ptr_array_steal(unwinder->pending, NULL);
        g_autofree struct rule_query *answers = g_array_steal(unwinder->questions, &count);
        binary_find_rules(unwinder->reader, answers, count);
        for (gsize i = 0; i < count; i++) {
            if (!answers[i].provisional)
                rules_learn(&unwinder->rules, round[i]->walk.locator.file->id, &answers[i]);
        }
        for (gsize i = 0; i < count; i++)
            advance(unwinder, round[i], &answers[i].rule);
    }
    code_tables_publish(unwinder->tables);
    kernel_frames_end_drain(unwinder->kernel);
}

void unwinder_note_mapping(struct unwinder *unwinder, struct live_process *process,
                           const struct mapping *mapping)
{
    if (!code_tables_cover(unwinder->tables, process, mapping))
        return;
    struct locator place = {0};
    if (mapping->backing)
        place.file = process_file(process, unwinder->files, mapping);
    code_tables_replace(unwinder->tables, process, mapping, locator_file_id(&place));
}

void unwinder_note_change(struct unwinder *unwinder, const struct change *change)
{
    /* Samples that wait for rules may have been in that code, and are not yet named. */
    if (change->kind == CHANGE_KERNEL_CODE_REMOVED && unwinder->pending->len)
        unwinder_finish(unwinder);
    if (change->kind == CHANGE_LOST)
        code_tables_empty_all(unwinder->tables);
    else
        kernel_frames_follow(unwinder->kernel, change);
}

void unwinder_forget_process(struct unwinder *unwinder, const struct live_process *process)
{
    code_tables_remove(unwinder->tables, process);
}

void unwinder_forget_file(struct unwinder *unwinder, struct file *file)
{
    binary_reader_forget(unwinder->reader, file->binary);
}

struct unwinder_stats unwinder_stats(struct unwinder *unwinder)
{
    unwinder->stats.reader = binary_reader_cost(unwinder->reader);
    return unwinder->stats;
}
