/*
 * usage: timer_floor empty|stack HERTZ PID
 * Until it is killed, interrupts the process with a BPF program that does nothing, or that only
 * calls bpf_get_stack.
 */
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET(reg, value)                                                                            \
    {                                                                                              \
        BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = reg, .imm = value                                  \
    }

int main(int argc, char **argv)
{
    const struct bpf_insn code[] = {
        {BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_2, .src_reg = BPF_REG_10},
        {BPF_ALU64 | BPF_ADD | BPF_K, .dst_reg = BPF_REG_2, .imm = -512},
        SET(BPF_REG_3, 512),
        SET(BPF_REG_4, BPF_F_USER_STACK),
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stack},
        SET(BPF_REG_0, 0),
        {BPF_JMP | BPF_EXIT},
    };
    int skipped = strcmp(argv[1], "empty") == 0 ? 5 : 0;
    int program =
        bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", code + skipped, 7 - skipped, NULL);
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000000 / atoi(argv[2]),
        .inherit = 1,
    };
    int event = syscall(SYS_perf_event_open, &attributes, atoi(argv[3]), -1, -1, 0);
    if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program) != 0)
        return perror("timer_floor"), 1;
    puts("ready");
    fflush(stdout);
    pause();
}
