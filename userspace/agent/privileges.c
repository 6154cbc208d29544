#include "agent/privileges.h"

#include <sys/prctl.h>

#include "capture/support.h"

static bool is_needed(cap_value_t capability, const struct config *config)
{
    switch (capability) {
    case CAP_SYS_ADMIN:
    case CAP_BPF:
    case CAP_PERFMON:
    case CAP_SYS_PTRACE:
    case CAP_DAC_READ_SEARCH:
    case CAP_CHECKPOINT_RESTORE:
    case CAP_IPC_LOCK:
    case CAP_SETUID:
    case CAP_SETGID:
    case CAP_KILL:
    case CAP_DAC_OVERRIDE:
        return true;
    case CAP_CHOWN:
    case CAP_FOWNER:
        return config->caller;
    case CAP_NET_BIND_SERVICE:
        return config->listen;
    default:
        return false;
    }
}

bool privileges_reduce(const struct config *config, GError **error)
{
    cap_t kept = cap_get_proc();
    bool can_bound = support_has_capability(CAP_SETPCAP);
    for (cap_value_t capability = 0; capability < cap_max_bits(); capability++) {
        if (is_needed(capability, config))
            continue;
        if (can_bound)
            cap_drop_bound(capability);
        for (cap_flag_t set = CAP_EFFECTIVE; set <= CAP_INHERITABLE; set++)
            cap_set_flag(kept, set, 1, &capability, CAP_CLEAR);
    }
    bool is_reduced = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && cap_set_proc(kept) == 0;
    cap_free(kept);
    return is_reduced || fail_errno(error, "cannot give up capabilities");
}
