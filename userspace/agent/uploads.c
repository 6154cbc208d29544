#include "agent/agent.h"

const struct part uploads_part = {0};
