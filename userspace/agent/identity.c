#include "agent/agent.h"

const struct part identity_part = {0};
