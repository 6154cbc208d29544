#include "capture/support.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "capture/programs.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define VERSION(major, minor, patch) ((major)*1000000L + (minor)*1000L + (patch))

static long parse_version(const char *text)
{
    long version = 0;
    for (int part = 0; part < 3; part++) {
        char *end = (char *)text;
        long number = g_ascii_isdigit(*text) ? strtol(text, &end, 10) : 0;
        version = version * 1000 + MIN(number, 999);
        text = *end == '.' ? end + 1 : end;
    }
    return version;
}

/* Debian's release reads 6.1.0 for the whole series; the true one is in its version text. */
static long true_version(const char *release, const char *version)
{
    const char *debian = strstr(version, "Debian ");
    return parse_version(debian ? debian + strlen("Debian ") : release);
}

/* "mm: Fix copy_from_user_nofault()" is in 6.1.36, 6.3.10 and 6.4. */
bool support_kernel_can_deadlock(const char *release, const char *version)
{
    long number = true_version(release, version);
    return number < VERSION(6, 1, 36) || (number >= VERSION(6, 2, 0) && number < VERSION(6, 3, 10));
}

/* From 6.11 a return probe on x86 makes a system call, which seccomp at first did not let pass. */
bool support_check_return_probes(GError **error)
{
    struct utsname system;
    uname(&system);
    long number = true_version(system.release, system.version);
    return !g_str_equal(system.machine, "x86_64") || number < VERSION(6, 11, 0) ||
           (number >= VERSION(6, 12, 14) && number < VERSION(6, 13, 0)) ||
           number >= VERSION(6, 13, 3) ||
           fail(error,
                "on Linux %s a return probe can kill a process that uses seccomp; the feature "
                "'alloc' needs 6.12.14, 6.13.3 or later, or one before 6.11",
                system.release);
}

bool support_has_capability(cap_value_t capability)
{
    cap_flag_value_t value = CAP_CLEAR;
    cap_t own = cap_get_proc();
    cap_get_flag(own, capability, CAP_EFFECTIVE, &value);
    cap_free(own);
    return value == CAP_SET;
}

static bool test_privileges(GString *found, GError **error)
{
    bool admin = support_has_capability(CAP_SYS_ADMIN);
    const char *missing = NULL;
    if (!admin && !support_has_capability(CAP_BPF))
        missing = "CAP_BPF";
    else if (!admin && !support_has_capability(CAP_PERFMON))
        missing = "CAP_PERFMON";
    if (missing && geteuid() != 0)
        return fail(error, "recording needs root; run cprof with sudo");
    if (missing)
        return fail(error, "recording needs the capability %s; grant it to this container or unit",
                    missing);
    g_string_append(found, admin ? "CAP_SYS_ADMIN" : "CAP_BPF and CAP_PERFMON");
    return true;
}

static bool test_kernel_age(GString *found, GError **error)
{
    struct utsname system;
    uname(&system);
    g_string_printf(found, "Linux %s", system.release);
    return parse_version(system.release) >= VERSION(6, 1, 0) ||
           fail(error, "Linux %s is too old; cprof needs 6.1 or later", system.release);
}

static bool test_kernel_safety(GString *found, GError **error)
{
    struct utsname system;
    uname(&system);
    g_string_append(found, "safe from an interrupt");
    return !support_kernel_can_deadlock(system.release, system.version) ||
           fail(error,
                "Linux %s can deadlock when BPF reads a user stack; upgrade to 6.1.36, 6.3.10 or "
                "later, or pass --allow-unsafe-kernel if your kernel carries the fix",
                system.release);
}

static bool test_btf(GString *found, GError **error)
{
    g_string_append(found, BTF_PATH);
    return access(BTF_PATH, R_OK) == 0 ||
           fail(error, "this kernel shows no BTF in " BTF_PATH
                       "; mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF");
}

static bool test_lockdown(GString *found, GError **error)
{
    g_autofree char *modes = NULL;
    g_string_append(found, "allows BPF");
    return !g_file_get_contents("/sys/kernel/security/lockdown", &modes, NULL, NULL) ||
           !strstr(modes, "[confidentiality]") ||
           fail(error, "kernel lockdown is set to confidentiality, which forbids BPF to read the "
                       "kernel; boot with lockdown=integrity");
}

static bool test_proc(GString *found, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    g_string_append(found, "shows cprof's PID namespace");
    return (self && g_ascii_strtoll(self, NULL, 10) == getpid()) ||
           fail(error, "/proc does not show cprof's PID namespace; mount a new one, as 'unshare "
                       "--mount-proc' does");
}

const struct requirement support_requirements[] = {
    {"Privileges", test_privileges},
    {"Kernel", test_kernel_age},
    {"Reading stacks", test_kernel_safety, .can_be_overridden = true},
    {"BTF", test_btf},
    {"Lockdown", test_lockdown},
    {"/proc", test_proc},
    {0},
};

bool support_check(bool allow_unsafe_kernel, GError **error)
{
    for (const struct requirement *need = support_requirements; need->name; need++) {
        g_autoptr(GString) found = g_string_new(NULL);
        if (!(need->can_be_overridden && allow_unsafe_kernel) && !need->test(found, error))
            return false;
    }
    return true;
}

bool support_has_resume_tracepoint(void)
{
    programs_route_log();
    return libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) > 0;
}

char *support_describe_features(void)
{
    struct utsname system;
    uname(&system);
    if (access(BTF_PATH, R_OK) != 0)
        return g_strdup_printf("Linux %s: no BTF, so cprof cannot record", system.release);
    return g_strdup_printf(
        "Linux %s: BTF, BPF rings, perf events, task storage, task iterators, %s, %s",
        system.release, access(UPROBES_PATH, F_OK) == 0 ? "uprobes" : "no uprobes",
        support_has_resume_tracepoint() ? "sched_exit_tp" : "sys_exit");
}
