#include "agent/agent.h"

const struct part control_part = {0};
