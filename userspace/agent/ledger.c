#include "agent/ledger.h"

#include "agent/agent.h"
#include "agent/cost.h"
#include "base/clock.h"
#include "base/lock.h"
#include "process/procfs.h"

void ledger_clear(struct ledger *ledger)
{
    g_clear_pointer(&ledger->losses, profile_free);
}

void ledger_add_window(struct ledger *ledger, const struct profile *window)
{
    LOCK(&ledger->lock);
    ledger->losses = ledger->losses ?: profile_new();
    ledger->windows++;
    TABLE_FOREACH (const struct tally, tally, &window->tallies) {
        if (tally->kind == TALLY_LOSS)
            profile_add_tally(ledger->losses, TALLY_LOSS, profile_text(window, tally->name),
                              tally->value);
    }
}

void ledger_set_storage(struct ledger *ledger, struct storage storage)
{
    LOCK(&ledger->lock);
    ledger->storage = storage;
}

void ledger_add_probe_reader(struct ledger *ledger, int64_t cpu, int parser)
{
    LOCK(&ledger->lock);
    ledger->probe_reader.cpu += cpu;
    ledger->probe_reader.parser = parser;
}

static struct binary_reader_cost probe_reader_cost(struct ledger *ledger)
{
    LOCK(&ledger->lock);
    return ledger->probe_reader;
}

static void measure_name_reader(void *context, void *namer)
{
    struct ledger *ledger = context;
    struct binary_reader_cost cost = namer_cost(namer);
    LOCK(&ledger->lock);
    ledger->name_reader = cost;
    ledger->is_measuring = false;
}

static struct binary_reader_cost name_reader_cost(struct agent *agent)
{
    struct ledger *ledger = agent_ledger(agent);
    LOCK(&ledger->lock);
    if (!ledger->is_measuring)
        worker_add(agent_worker(agent), measure_name_reader, ledger, agent_recorder(agent)->namer);
    ledger->is_measuring = true;
    return ledger->name_reader;
}

static int64_t memory_of(int pid)
{
    return pid ? procfs_status_number(pid, "RssAnon") * 1024 : 0;
}

struct usage ledger_measure(struct agent *agent)
{
    struct recorder *recorder = agent_recorder(agent);
    struct capture_stats kernel = capture_stats(recorder->capture);
    struct binary_reader_cost rules = unwinder_stats(recorder->unwinder).reader;
    struct binary_reader_cost names = name_reader_cost(agent);
    struct binary_reader_cost probes = probe_reader_cost(agent_ledger(agent));
    struct usage usage = {
        .cpu = {clock_read(CLOCK_PROCESS_CPUTIME_ID), (int64_t)kernel.counts[COUNT_BPF_NANOSECONDS],
                rules.cpu, names.cpu, probes.cpu},
        .memory = {cost_agent_memory(), (int64_t)kernel.kernel_memory, memory_of(rules.parser),
                   memory_of(names.parser), memory_of(probes.parser)},
    };
    for (int i = 0; i < USAGE_PARTS; i++) {
        usage.all_cpu += usage.cpu[i];
        usage.all_memory += usage.memory[i];
    }
    return usage;
}

void ledger_describe(struct ledger *ledger, json_t *status)
{
    LOCK(&ledger->lock);
    const struct storage *storage = &ledger->storage;
    json_object_set_new(status, "windows",
                        json_pack("{sI sI sI sI}", "closed", ledger->windows, "stored",
                                  storage->windows_stored, "failed", storage->windows_failed,
                                  "removed", storage->windows_removed));
    json_object_set_new(status, "data_bytes", json_integer(storage->bytes));
    json_t *losses = json_object();
    json_object_set_new(status, "losses", losses);
    if (!ledger->losses)
        return;
    TABLE_FOREACH (const struct tally, tally, &ledger->losses->tallies)
        json_object_set_new(losses, profile_text(ledger->losses, tally->name),
                            json_integer(tally->value));
}
