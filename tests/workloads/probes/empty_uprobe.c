/* usage: empty_uprobe PROGRAM ARG... Runs it with a BPF program that does nothing on `empty`. */
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long first_number(const char *command_format, const char *argument)
{
    char command[4096];
    snprintf(command, sizeof command, command_format, argument);
    unsigned long number = 0;
    FILE *output = popen(command, "r");
    return fscanf(output, "%li", &number) == 1 && pclose(output) == 0 ? number : 0;
}

int main(int argc, char **argv)
{
    const struct bpf_insn nothing[] = {{BPF_ALU64 | BPF_MOV | BPF_K}, {BPF_JMP | BPF_EXIT}};
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing, 2, NULL);
    /* In a position-independent program from GNU ld, an address in the code is its file offset. */
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = first_number("cat %s", "/sys/bus/event_source/devices/uprobe/type"),
        .uprobe_path = (unsigned long)argv[1],
        .probe_offset = first_number("nm %s | sed -n 's/^\\(.*\\) T empty$/0x\\1/p'", argv[1]),
    };
    int event = syscall(SYS_perf_event_open, &attributes, -1, 0, -1, 0);
    if (event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0)
        execv(argv[1], argv + 1);
    perror("empty_uprobe");
    return 1;
}
