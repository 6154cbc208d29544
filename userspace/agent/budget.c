#include "agent/agent.h"

const struct part budget_part = {0};
