/* What cprof needs from the host, each need with its own test. */
#pragma once

#include <sys/capability.h>

#include "base/error.h"

#define UPROBES_PATH "/sys/bus/event_source/devices/uprobe"

struct requirement {
    const char *name;
    /* Gives what it found, or fails with the cause and the cure. */
    bool (*test)(GString *found, GError **error);
    bool can_be_overridden;
};

/* Ends with an empty row. None of the tests changes anything. */
extern const struct requirement support_requirements[];

/* Fails with the first requirement that is not met. */
bool support_check(bool allow_unsafe_kernel, GError **error);

/* Whether a kernel with this uname(2) release and version can deadlock when BPF reads a stack. */
bool support_kernel_can_deadlock(const char *release, const char *version);

/* Fails where a return probe could kill a process that has a seccomp filter. */
bool support_check_return_probes(GError **error);

/* Whether a woken thread passes a tracepoint before it runs on. */
bool support_has_resume_tracepoint(void);
/* One line: what of this kernel cprof uses. It needs no privileges. */
char *support_describe_features(void);

bool support_has_capability(cap_value_t capability);
