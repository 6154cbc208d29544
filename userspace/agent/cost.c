#include "agent/cost.h"

#include "base/clock.h"
#include "process/procfs.h"

static const struct {
    enum tally_kind kind;
    const char *name;
} counter_tallies[COUNT_KINDS] = {
    [COUNT_BPF_NANOSECONDS] = {TALLY_COST, "BPF programs"},
    [COUNT_SAMPLES_LOST] = {TALLY_LOSS, LOSS_OF_SAMPLES},
    [COUNT_COPIES_SHORTENED] = {TALLY_LOSS, "stack copies shortened by a full buffer"},
    [COUNT_MARKERS_LIMITED] = {TALLY_LOSS, "markers dropped over the limit of --marker-rate"},
    [COUNT_MARKERS_LOST] = {TALLY_LOSS, "markers lost to a full buffer"},
    [COUNT_MARKERS_UNREADABLE] = {TALLY_LOSS, "markers or their arguments could not be read"},
    [COUNT_BACKTRACES_LOST] = {TALLY_LOSS, "backtraces of markers left out"},
    [COUNT_WAITS_LOST] = {TALLY_LOSS, "waits lost to a full buffer"},
    [COUNT_ALLOCATIONS_LOST] = {TALLY_LOSS, "allocations and frees lost to a full buffer"},
    [COUNT_BLOCKS_UNFOLLOWED] = {TALLY_LOSS,
                                 "sampled blocks left out of live memory: too many are live"},
};

static int64_t advance(int64_t *last, int64_t total)
{
    int64_t change = total - *last;
    *last = total;
    return change;
}

void cost_tally(struct cost *cost, struct recorder *recorder)
{
    struct profile *window = recorder->window.profile;
    struct capture_stats stats = capture_stats(recorder->capture);
    for (int i = 0; i < COUNT_KINDS; i++) {
        if (counter_tallies[i].name)
            profile_add_tally(window, counter_tallies[i].kind, counter_tallies[i].name,
                              advance(&cost->counts[i], (int64_t)stats.counts[i]));
    }
    profile_add_tally(window, TALLY_LOSS, "process events lost to a full buffer",
                      advance(&cost->changes_lost, (int64_t)recorder->changes_lost));
    profile_add_tally(window, TALLY_MEMORY, "kernel buffers and maps",
                      (int64_t)stats.kernel_memory);

    struct binary_reader_cost reader = unwinder_stats(recorder->unwinder).reader;
    profile_add_tally(window, TALLY_COST, "reading rules",
                      advance(&cost->rule_reader_cpu, reader.cpu));
    profile_add_tally(window, TALLY_MEMORY, "reading rules", reader.peak_memory);
}

void cost_tally_on_worker(struct cost *cost, struct recorder *recorder, struct profile *window)
{
    struct binary_reader_cost reader = namer_cost(recorder->namer);
    profile_add_tally(window, TALLY_COST, "reading names",
                      advance(&cost->name_reader_cpu, reader.cpu));
    profile_add_tally(window, TALLY_MEMORY, "reading names", reader.peak_memory);
    profile_add_tally(window, TALLY_COST, "agent",
                      advance(&cost->agent_cpu, clock_read(CLOCK_PROCESS_CPUTIME_ID)));
    profile_add_tally(window, TALLY_MEMORY, "agent", cost_agent_memory());
}

int64_t cost_agent_memory(void)
{
    return procfs_status_number(getpid(), "RssAnon") * 1024;
}
