/* What parts may read of the agent. */
#include "agent/session.h"

const struct config *agent_config(const struct agent *agent)
{
    return agent->config;
}

struct recorder *agent_recorder(struct agent *agent)
{
    return agent->recorder;
}

void *agent_part(struct agent *agent, int part)
{
    return agent->parts.states[part];
}

struct worker *agent_worker(struct agent *agent)
{
    return agent->worker;
}

struct ledger *agent_ledger(struct agent *agent)
{
    return &agent->ledger;
}

uint64_t agent_run_id(const struct agent *agent)
{
    return agent->run;
}

int64_t agent_start_time(const struct agent *agent)
{
    return agent->start;
}
