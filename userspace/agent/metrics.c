#include "agent/agent.h"

const struct part metrics_part = {0};
