/* A recorder's status, for people. */
#pragma once

#include <jansson.h>

void ctl_status_print(json_t *status);
/* One line: whether and how it samples. */
char *ctl_status_summary(const json_t *status);
