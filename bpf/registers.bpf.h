/* The registers at which a task entered the kernel, in the layout that ptrace also shows. */
#pragma once

#include "bpf/cursor.h"
#include "bpf/kernel.bpf.h"

/* clang-format off */
#ifdef __TARGET_ARCH_arm64
enum {
    SAVED_RESULT = 0, SAVED_ARGUMENT_1 = 0, SAVED_ARGUMENT_2, SAVED_ARGUMENT_3,
    SAVED_SP = 31, SAVED_PC, SAVED_FLAGS, SAVED_CALL_ARGUMENT_1, SAVED_CALL, SAVED_WORDS
};
#else
enum {
    SAVED_R15, SAVED_R14, SAVED_R13, SAVED_R12, SAVED_BP, SAVED_BX, SAVED_R11, SAVED_R10, SAVED_R9,
    SAVED_R8, SAVED_RESULT, SAVED_CX, SAVED_ARGUMENT_3, SAVED_ARGUMENT_2, SAVED_ARGUMENT_1,
    SAVED_CALL, SAVED_PC, SAVED_CS, SAVED_FLAGS, SAVED_SP, SAVED_WORDS,
    SAVED_CALL_ARGUMENT_1 = SAVED_ARGUMENT_1
};
#endif
/* clang-format on */

struct registers {
    __u64 words[SAVED_WORDS];
};

static __always_inline __u64 task_register(struct task_struct *task, __u64 number)
{
    return ((const struct registers *)bpf_task_pt_regs(task))->words[number];
}

/* Negative outside a system call. arm64 keeps only 32 bits. */
static __always_inline __s32 task_call(struct task_struct *task)
{
    return *(const __s32 *)&((const struct registers *)bpf_task_pt_regs(task))->words[SAVED_CALL];
}

/* A uprobe runs its instruction elsewhere, and a return probe replaces a return address. */
static __always_inline void see_through_uprobes(struct cursor *cursor, struct task_struct *task)
{
    cursor->trampoline = cursor->true_return = 0;
    if (!bpf_core_field_exists(task->utask) || !task->utask)
        return;
    struct uprobe_task *probed = BPF_CORE_READ(task, utask);
    cursor->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
    cursor->true_return = BPF_CORE_READ(probed, return_instances, orig_ret_vaddr);
    if (cursor->trampoline && cursor->address - cursor->trampoline < 4096)
        cursor->address = BPF_CORE_READ(probed, xol_vaddr) ? BPF_CORE_READ(probed, vaddr)
                                                           : cursor->true_return ?: cursor->address;
}

static __always_inline void read_user_registers(struct cursor *cursor, struct task_struct *task)
{
    const volatile struct registers *saved = (void *)bpf_task_pt_regs(task);
#ifdef __TARGET_ARCH_arm64
#pragma unroll
    for (int i = 0; i < REGISTER_COUNT; i++)
        cursor->values[i] = saved->words[i];
    cursor->narrow = false;
#else
    const int order[] = {SAVED_RESULT,     SAVED_ARGUMENT_3, SAVED_CX,  SAVED_BX,
                         SAVED_ARGUMENT_2, SAVED_ARGUMENT_1, SAVED_BP,  SAVED_SP,
                         SAVED_R8,         SAVED_R9,         SAVED_R10, SAVED_R11,
                         SAVED_R12,        SAVED_R13,        SAVED_R14, SAVED_R15};
    const __u16 code_segment_32 = 0x23;
#pragma unroll
    for (int i = 0; i < REGISTER_COUNT; i++)
        cursor->values[i] = saved->words[order[i]];
    cursor->narrow = *(const volatile __u16 *)&saved->words[SAVED_CS] == code_segment_32;
#endif
    cursor->address = saved->words[SAVED_PC];
    cursor->known = (1ULL << REGISTER_COUNT) - 1;
    cursor->first_stack = task->mm->start_stack;
    cursor->stack_switches = 0;
    cursor->stepped = false;
    cursor->on_frame_chain = false;
    see_through_uprobes(cursor, task);
}
