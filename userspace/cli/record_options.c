#include "cli/record_options.h"

#include "agent/config.h"
#include "base/clock.h"
#include "export/export.h"

#define FIELD(name) offsetof(struct config, name)

const struct option_group target_options = {
    "Target",
    (const struct option[]){
        {"all", 'a', OPTION_FLAG, FIELD(all), NULL, "every process that cprof can see",
         .is_target = true},
        {"pid", 'p', OPTION_LIST, FIELD(pids), "PID[,PID]",
         "these processes, with their threads and children", .is_target = true,
         .splits_at_spaces = true},
        {"cgroup", 0, OPTION_TEXT, FIELD(cgroup), "PATH", "a cgroup and those below it",
         .is_target = true},
        {"comm", 0, OPTION_LIST, FIELD(included_names), "NAME[,NAME]",
         "only processes with one of these names; a name may end in *"},
        {"exclude-comm", 0, OPTION_LIST, FIELD(excluded_names), "NAME[,NAME]",
         "no process with one of these names"},
        {"threads", 0, OPTION_LIST, FIELD(threads), "LIST",
         "only threads whose name holds one of these texts, in either case; also * and pid:N"},
        {0},
    },
};

const struct option_group sampling_options = {
    "Sampling",
    (const struct option[]){
        {"frequency", 'F', OPTION_FREQUENCY, FIELD(frequency), "HZ",
         "samples a second on each CPU (97 for --all and --cgroup, 997 for a pid or command)", 1,
         FREQUENCY_MAX},
        {"duration", 'd', OPTION_DURATION, FIELD(duration), "TIME",
         "stop after 30s, 5m, 1h30m (default: when the target exits or a signal arrives)",
         MILLISECOND},
        {"features", 0, OPTION_LIST, FIELD(feature_list), "LIST",
         "what to record, such as default,-kernel; 'help' lists the features with their cost"},
        {"unwind", 0, OPTION_CHOICE, FIELD(unwind), "MODE",
         "auto: whole stacks on any code (default); fp: frame pointers only; leaf: no callers",
         .choices = unwind_mode_names},
        {"event", 0, OPTION_TEXT, FIELD(event_text), "NAME[/N]",
         "sample every N page-faults, major-faults, cycles, instructions, cache-misses or "
         "branch-misses in place of the clock"},
        {"io-threshold", 0, OPTION_DURATION, FIELD(io_threshold), "TIME",
         "the shortest call that the features fileio and net show (100us)", 1},
        {"jank-threshold", 0, OPTION_DURATION, FIELD(jank_threshold), "TIME",
         "the shortest task that the feature jank keeps (50ms)", 1},
        {"debug-dir", 0, OPTION_REPEATED, FIELD(debug_dirs), "DIR",
         "also look here for debug files"},
        {"debuginfod", 0, OPTION_LIST, FIELD(debuginfod_urls), "URL",
         "fetch debug files from this server, which learns the build ids"},
        {"embed-sources", 0, OPTION_FLAG, FIELD(embeds_sources), NULL,
         "put the text of source files into windows and JSON"},
        {"allow-unsafe-kernel", 0, OPTION_FLAG, FIELD(allow_unsafe_kernel), NULL,
         "run on a kernel whose version can deadlock when BPF reads a stack"},
        {0},
    },
};

const struct option_group probe_options = {
    "Markers and labels",
    (const struct option[]){
        {"marker", 0, OPTION_REPEATED, FIELD(marker_specs), "SPEC",
         "a marker at a function or static probe, or an interval between two: "
         "[NAME=]FILE:PROBE[(KEY=arg0:str,...)][..PROBE]"},
        {"label", 0, OPTION_REPEATED, FIELD(label_specs), "SPEC",
         "a frame in the thread's stacks between two probes, written as for --marker"},
        {"marker-rate", 0, OPTION_TEXT, FIELD(marker_rate_text), "N",
         "what one process may send in a second (5000 for --all and --cgroup, 50000 for a pid or "
         "command); 0 lifts the limit"},
        {0},
    },
};

const struct option_group output_options = {
    "Output",
    (const struct option[]){
        {"output", 'o', OPTION_TEXT, FIELD(output), "PATH",
         "FILE: the whole run as one profile; DIR/: one profile for each window (default: beside "
         "each window)"},
        {"format", 0, OPTION_TEXT, FIELD(format), "FORMAT", EXPORT_FORMAT_HELP,
         .choices = export_format_names},
        {"measure", 0, OPTION_CHOICE, FIELD(measure), "WHAT",
         "what weighs stacks in formats other than json: cpu (default), wall, alloc or live",
         .choices = measure_choices},
        {"data", 0, OPTION_TEXT, FIELD(data), "DIR",
         "where every closed window is kept (./cprof.data)"},
        {"window", 'w', OPTION_DURATION, FIELD(window), "TIME",
         "the length of a window, aligned to the wall clock (60s)", 10 * MILLISECOND, DAY},
        {"tag", 0, OPTION_REPEATED, FIELD(tags), "KEY=VALUE", "put this on every process"},
        {0},
    },
};
