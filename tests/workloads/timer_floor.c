/*
 * usage: timer_floor empty|stack HERTZ PID
 * Until the process ends, interrupts it with a BPF program that does nothing, or that only times
 * bpf_get_stack. Then prints the mean microseconds of that call.
 */
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* clang-format off */
#define SET(to, value) {BPF_ALU64 | BPF_MOV | BPF_K, to, .imm = value}
#define ADD(to, value) {BPF_ALU64 | BPF_ADD | BPF_K, to, .imm = value}
#define COPY(to, from) {BPF_ALU64 | BPF_MOV | BPF_X, to, from}
#define SUBTRACT(to, from) {BPF_ALU64 | BPF_SUB | BPF_X, to, from}
#define CALL(helper) {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_##helper}
#define VALUE_OF(to, map) {BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_VALUE, .imm = map}, {0}
#define COUNT(base, offset, from) {BPF_STX | BPF_DW | BPF_ATOMIC, base, from, offset, BPF_ADD}
/* clang-format on */

int main(int argc, char **argv)
{
    struct {
        __u64 nanoseconds, calls, frames[127];
    } state;
    int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof state, 1, NULL);
    const struct bpf_insn code[] = {
        COPY(6, 1),
        VALUE_OF(8, map),
        CALL(ktime_get_ns),
        COPY(7, 0),
        COPY(1, 6),
        COPY(2, 8),
        ADD(2, 16),
        SET(3, sizeof state.frames),
        SET(4, BPF_F_USER_STACK),
        CALL(get_stack),
        CALL(ktime_get_ns),
        SUBTRACT(0, 7),
        COUNT(8, 0, 0),
        SET(0, 1),
        COUNT(8, 8, 0),
        SET(0, 0),
        {BPF_JMP | BPF_EXIT},
    };
    int count = sizeof code / sizeof *code;
    int skipped = strcmp(argv[1], "empty") == 0 ? count - 2 : 0;
    int program =
        bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", code + skipped, count - skipped, NULL);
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
    while (kill(atoi(argv[3]), 0) == 0)
        usleep(200000);
    bpf_map_lookup_elem(map, &(int){0}, &state);
    printf("%f\n", state.calls ? state.nanoseconds / 1e3 / state.calls : 0);
}
