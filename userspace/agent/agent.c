#include "agent/agent.h"

#include <glib-unix.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "agent/privileges.h"
#include "agent/session.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "capture/support.h"

#define DRAIN_INTERVAL (200 * MILLISECOND)

/* Wakes for a drain when it is due, when a buffer asks, and when a target ends. */
struct drain_source {
    GSource source;
    struct agent *agent;
};

static gboolean on_drain_due(GSource *source, GSourceFunc callback, void *data)
{
    struct agent *agent = ((struct drain_source *)source)->agent;
    int64_t due = session_advance(agent);
    if (targets_are_gone(&agent->targets))
        agent->stopping = true;
    int64_t delay = CLAMP(due - clock_monotonic(), 0, DRAIN_INTERVAL);
    g_source_set_ready_time(source, g_get_monotonic_time() + delay / MICROSECOND + 1);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(int fd, GIOCondition condition, void *context)
{
    struct agent *agent = context;
    struct signalfd_siginfo signal;
    if (read(fd, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGPIPE ||
        signal.ssi_signo == SIGXFSZ)
        return G_SOURCE_CONTINUE;
    if (signal.ssi_signo == SIGUSR1)
        agent_flush(agent);
    else if (!agent->command.pid)
        agent_stop(agent);
    else if (signal.ssi_code != SI_KERNEL) /* the terminal tells the command itself */
        kill(agent->command.pid, (int)signal.ssi_signo);
    return G_SOURCE_CONTINUE;
}

/* Blocks them before any thread exists, so that they all arrive through the descriptor. */
static int take_over_signals(sigset_t *before)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGXFSZ};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction present;
        sigaction(numbers[i], NULL, &present);
        /* nohup asks us to outlive the terminal. */
        if (numbers[i] != SIGHUP || present.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, before);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Each sampled process and file holds descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool set_up(struct agent *agent, const sigset_t *command_mask, GError **error)
{
    const struct config *config = agent->config;
    if (!support_check(config->allow_unsafe_kernel, error) ||
        (config->command &&
         !command_prepare(&agent->command, config->command, config->caller, command_mask, error)))
        return false;
    raise_descriptor_limit();
    if (!privileges_reduce(config, error))
        return false;
    agent->worker = worker_new("cprof-windows");
    if (!targets_open(&agent->targets, config, config->command ? &agent->command : NULL, error) ||
        !parts_prepare(&agent->parts, agent, config, error))
        return false;
    agent->recorder = recorder_new(config, &agent->parts, agent->worker, error);
    if (!agent->recorder)
        return false;
    agent->recorder->unborn_pid = agent->command.pid;
    targets_enrol(&agent->targets, agent->recorder->capture);
    if (config->pids)
        targets_enrol_descendants(agent->recorder->capture);
    return session_start(agent, error);
}

static void announce(const struct config *config)
{
    g_autofree char *target = targets_describe(config);
    log_info("recording %s at %d Hz%s%s", target, (int)config->frequency,
             config->start_paused ? " after 'cprof ctl resume'" : "",
             config->duration || config->command ? "" : "; Ctrl-C stops");
}

static void run_loop(struct agent *agent)
{
    static GSourceFuncs functions = {.dispatch = on_drain_due};
    g_autoptr(GSource) source = g_source_new(&functions, sizeof(struct drain_source));
    ((struct drain_source *)source)->agent = agent;
    g_source_add_unix_fd(source, capture_wakeup_fd(agent->recorder->capture), G_IO_IN);
    g_source_add_unix_fd(source, agent->targets.ended_fd, G_IO_IN);
    g_source_set_ready_time(source, 0);
    g_source_attach(source, NULL);
    while (!agent->stopping) {
        g_main_context_iteration(NULL, TRUE);
        if (agent->flush_requested)
            g_source_set_ready_time(source, 0);
    }
    g_source_destroy(source);
}

static void tear_down(struct agent *agent)
{
    g_clear_pointer(&agent->worker, worker_free);
    parts_clear(&agent->parts);
    g_clear_pointer(&agent->recorder, recorder_free);
    flight_ring_clear(&agent->ring);
    ledger_clear(&agent->ledger);
}

/* The recording can end first, when its duration runs out. Signals are still passed on meanwhile.
 */
static int await_command(struct agent *agent)
{
    GPollFD ended = {agent->targets.ended_fd, G_IO_IN};
    g_main_context_add_poll(NULL, &ended, G_PRIORITY_DEFAULT);
    while (!targets_are_gone(&agent->targets))
        g_main_context_iteration(NULL, TRUE);
    g_main_context_remove_poll(NULL, &ended);
    return command_wait(&agent->command);
}

static int record(struct agent *agent)
{
    run_loop(agent);
    session_end(agent);
    g_clear_pointer(&agent->worker, worker_free);
    int status = parts_finish(&agent->parts) ? EXIT_SUCCESS : EXIT_FAILURE;
    tear_down(agent);
    int command_status = agent->command.pid ? await_command(agent) : EXIT_SUCCESS;
    return command_status != EXIT_SUCCESS ? command_status : status;
}

int agent_run(struct config *config, GError **error)
{
    struct agent agent = {
        .config = config,
        .run = (uint64_t)g_random_int() << 32 | g_random_int(),
        .slowdown = 1,
    };
    sigset_t command_mask;
    auto_fd int signal_fd = take_over_signals(&command_mask);
    guint signal_watch = g_unix_fd_add(signal_fd, G_IO_IN, on_signal, &agent);
    int status = EXIT_FAILURE;
    if (set_up(&agent, &command_mask, error)) {
        if (config_keeps_windows(config))
            announce(config);
        if (!config->command || command_release(&agent.command, error))
            status = record(&agent);
    }
    tear_down(&agent);
    if (agent.command.pid)
        command_wait(&agent.command);
    targets_close(&agent.targets);
    g_clear_pointer(&config->specs, g_array_unref);
    g_source_remove(signal_watch);
    return status;
}
