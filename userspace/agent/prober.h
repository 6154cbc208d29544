/* Runs the search for probes on a thread of its own, and tells it what the processes do. */
#pragma once

#include "agent/agent.h"

struct prober;

/* For a pid or command, the probes are attached on return, and a spec that cannot be met fails. */
struct prober *prober_new(struct agent *agent, const GArray *specs, GError **error);
void prober_free(struct prober *prober);
DEFINE_AUTO(prober)

void prober_note(struct prober *prober, const struct change *change);
void prober_tick(struct prober *prober, int64_t now);
void prober_tally(struct prober *prober, struct profile *window);
/* Warns of each spec whose file no target has mapped. */
void prober_report(struct prober *prober);
