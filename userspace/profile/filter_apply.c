/* Removing what a filter does not match. Each thread, set of tags and stack is judged once. */
#include "profile/clause.h"
#include "profile/filter.h"

enum verdict {
    UNJUDGED,
    MATCHES,
    DIFFERS,
};

struct tagged_thread {
    uint32_t thread;
    uint32_t tags;
    /* key ends */
    uint32_t verdict;
};

struct sieve {
    const struct filter *filter;
    struct profile *profile;
    uint32_t *untagged_threads; /* enum verdict */
    struct table tagged_threads;
    bool *refused_stacks;
    bool *has_events; /* for each process */
};

static void judge_stacks(struct sieve *sieve, const struct clause *clause)
{
    const struct profile *profile = sieve->profile;
    g_autofree bool *functions = g_new0(bool, profile->functions.count);
    for (uint32_t id = 1; id < profile->functions.count; id++)
        functions[id] = clause_matches_function(clause, profile, &profile_functions(profile)[id]);
    g_autofree bool *found = g_new0(bool, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile_stacks(profile)[id];
        found[id] =
            found[stack->prefix] || functions[profile_frames(profile)[stack->frame].function];
        sieve->refused_stacks[id] |= found[id] == (clause->kind == CLAUSE_IGNORE);
    }
}

static enum verdict judge(const struct sieve *sieve, uint32_t thread, uint32_t tags)
{
    struct subject subject = {profile_threads(sieve->profile)[thread].process, thread, tags};
    for (guint i = 0; i < sieve->filter->clauses->len; i++) {
        const struct clause *clause = sieve->filter->clauses->pdata[i];
        if (clause->kind == CLAUSE_FACET &&
            !clause_matches_subject(clause, sieve->profile, subject))
            return DIFFERS;
    }
    return MATCHES;
}

static inline bool keeps(struct sieve *sieve, uint32_t thread, uint32_t tags, uint32_t stack)
{
    if (sieve->refused_stacks[stack])
        return false;
    uint32_t *verdict = &sieve->untagged_threads[thread];
    if (tags != NONE) {
        struct tagged_thread *pair =
            table_intern_row(&sieve->tagged_threads, &(struct tagged_thread){thread, tags});
        verdict = &pair->verdict;
    }
    if (*verdict == UNJUDGED) {
        *verdict = judge(sieve, thread, tags);
        sieve->has_events[profile_threads(sieve->profile)[thread].process] |= *verdict == MATCHES;
    }
    return *verdict == MATCHES;
}

static bool holds(const struct sieve *sieve, int64_t time)
{
    return time >= sieve->filter->span.since && time < sieve->filter->span.until;
}

static bool cut(const struct sieve *sieve, int64_t *start, int64_t *end)
{
    *start = MAX(*start, sieve->filter->span.since);
    *end = MIN(*end, sieve->filter->span.until);
    return *start < *end;
}

static bool keeps_sample(struct sieve *sieve, const struct sample *sample)
{
    return holds(sieve, sample->time) && keeps(sieve, sample->thread, sample->tags, sample->stack);
}

static bool keeps_wait(struct sieve *sieve, struct sample *wait)
{
    int64_t end = wait->time + wait->weight;
    bool overlaps = cut(sieve, &wait->time, &end);
    wait->weight = end - wait->time;
    return overlaps && keeps(sieve, wait->thread, wait->tags, wait->stack);
}

/* A block stops being live whichever thread frees it, and under whatever tags. */
static bool keeps_allocation(struct sieve *sieve, const struct allocation *event)
{
    bool ends_block = event->bytes < 0 && sieve->filter->measure == MEASURE_LIVE;
    return holds(sieve, event->time) &&
           (ends_block || keeps(sieve, event->thread, event->tags, event->stack));
}

static bool keeps_marker(struct sieve *sieve, const struct marker *marker)
{
    int64_t first = marker->phase == MARKER_CLOSE ? marker->end : marker->start;
    int64_t last = marker->phase == MARKER_OPEN ? sieve->profile->end : MAX(first, marker->end);
    return first < sieve->filter->span.until && last >= sieve->filter->span.since &&
           keeps(sieve, marker->thread, NONE, marker->stack);
}

/* A process's counters go with its other events. */
static bool keeps_reading(struct sieve *sieve, const struct reading *reading)
{
    uint32_t process = profile_counters(sieve->profile)[reading->counter].process;
    return holds(sieve, reading->time) &&
           (process == NONE || sieve->has_events[process] || !sieve->filter->clauses->len);
}

static bool keeps_pause(struct sieve *sieve, struct pause *pause)
{
    return cut(sieve, &pause->start, &pause->end);
}

/* Advice names libraries and counts samples, of whatever was removed too. */
static bool keeps_tally(struct sieve *sieve, const struct tally *tally)
{
    return tally->kind != TALLY_ADVICE || !sieve->filter->clauses->len;
}

#define SIFT(sieve, type, name, keeps_row)                                                         \
    do {                                                                                           \
        uint32_t kept = 1;                                                                         \
        TABLE_FOREACH (struct type, row, &(sieve)->profile->name) {                                \
            if (keeps_row(sieve, row))                                                             \
                profile_##name((sieve)->profile)[kept++] = *row;                                   \
        }                                                                                          \
        table_truncate(&(sieve)->profile->name, kept);                                             \
    } while (0)

static void sift(const struct filter *filter, struct profile *profile)
{
    g_autofree uint32_t *untagged_threads = g_new0(uint32_t, profile->threads.count);
    g_autofree bool *refused_stacks = g_new0(bool, profile->stacks.count);
    g_autofree bool *has_events = g_new0(bool, profile->processes.count);
    struct sieve sieve = {filter, profile, untagged_threads, {0}, refused_stacks, has_events};
    table_init(&sieve.tagged_threads, sizeof(struct tagged_thread),
               KEY_BEFORE(tagged_thread, verdict));
    for (guint i = 0; i < filter->clauses->len; i++) {
        const struct clause *clause = filter->clauses->pdata[i];
        if (clause->kind != CLAUSE_FACET)
            judge_stacks(&sieve, clause);
    }
    SIFT(&sieve, sample, samples, keeps_sample);
    SIFT(&sieve, sample, waits, keeps_wait);
    SIFT(&sieve, allocation, allocations, keeps_allocation);
    SIFT(&sieve, marker, markers, keeps_marker);
    SIFT(&sieve, reading, readings, keeps_reading);
    SIFT(&sieve, pause, pauses, keeps_pause);
    SIFT(&sieve, tally, tallies, keeps_tally);
    table_clear(&sieve.tagged_threads);
    profile->start = CLAMP(filter->span.since, profile->start, profile->end);
    profile->end = CLAMP(filter->span.until, profile->start, profile->end);
}

bool filter_apply(const struct filter *filter, struct profile *profile)
{
    if (filter->clauses->len || filter->span.since || filter->span.until != INT64_MAX)
        sift(filter, profile);
    return !filter->clauses->len || profile->samples.count > 1 || profile->waits.count > 1 ||
           profile->allocations.count > 1 || profile->markers.count > 1;
}
