/* usage: loader ROUNDS. Loads a BPF program with a new name, runs it, and unloads it, each round.
 */
#include <bpf/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define INSTRUCTIONS 2000

int main(int argc, char **argv)
{
    static struct bpf_insn code[INSTRUCTIONS] = {{BPF_ALU64 | BPF_MOV | BPF_K}};
    for (int i = 1; i < INSTRUCTIONS - 1; i++)
        code[i] = (struct bpf_insn){BPF_ALU64 | BPF_MUL | BPF_K, .imm = 7};
    code[INSTRUCTIONS - 1].code = BPF_JMP | BPF_EXIT;
    for (int round = 0; round < atoi(argv[1]); round++) {
        char name[16], packet[64] = "";
        snprintf(name, sizeof name, "round_%d", round);
        int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, name, "GPL", code, INSTRUCTIONS, NULL);
        LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet, .data_size_in = sizeof packet,
                    .repeat = 20000);
        if (bpf_prog_test_run_opts(fd, &run) != 0)
            return 1;
        close(fd);
    }
}
