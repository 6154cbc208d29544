/* Rules for code that no table describes, where its bytes leave no doubt. */
#include "binary/rules/rule_sources.h"

/* One answer covers at most an aligned block of this size. */
#define BLOCK_SIZE 64

enum place {
    ANYWHERE,
    IN_PLT,
    IN_INIT, /* .init or .fini */
    FROM_ENTRY,
};

/* Where `bytes` match, `rule` holds from `from` to `to`, counted from the start of the match. */
struct pattern {
    enum place place;
    const char *bytes; /* in hex; ".." matches any byte */
    int from;
    int to;
    struct unwind_rule rule;
};

#define OUTERMOST                                                                                  \
    {                                                                                              \
        .kind = RULE_OUTERMOST                                                                     \
    }
#define NO_INFO                                                                                    \
    {                                                                                              \
        .kind = RULE_NO_INFO                                                                       \
    }
/* The arguments are offsets from the stack pointer into the kernel's signal frame. */
#define SIGNAL_FRAME(sp, pc, fp, extra)                                                            \
    {                                                                                              \
        PLACE_SAVED(REGISTER_SP, sp), PLACE_SAVED(REGISTER_SP, pc), PLACE_SAVED(REGISTER_SP, fp),  \
            PLACE_SAVED(REGISTER_SP, extra), RULE_SIGNAL                                           \
    }

/* Later rows win. A handler's caller is asked for at the byte before the trampoline. */
static const struct pattern patterns[] = {
#if defined(__aarch64__)
    {IN_PLT, "..", 0, 1, RULE_AT_DEPTH(0)},
    {IN_PLT, "f07bbfa9", 4, 20, RULE_AT_DEPTH(16)},
    {ANYWHERE, "c0035fd6", 0, 4, RULE_AT_DEPTH(0)}, /* ret */
    {ANYWHERE, "681180d2010000d4", -4, 8, SIGNAL_FRAME(560, 568, 544, 552)},
    {FROM_ENTRY, "1d0080d21e0080d2", 0, 28, OUTERMOST},
#else
    /* ret, unless that byte ends `call *(%rbx,%rax,8)` */
    {ANYWHERE, "c3", 0, 1, RULE_AT_DEPTH(0)},
    {ANYWHERE, "ff14c3", 2, 3, NO_INFO},
    /* The way into a frame: endbr64; push %rbp; mov %rsp,%rbp */
    {ANYWHERE, "f30f1efa554889e5", 0, 4, RULE_AT_DEPTH(0)},
    {ANYWHERE, "554889e5", 0, 1, RULE_AT_DEPTH(0)},
    {ANYWHERE, "554889e5", 1, 4, RULE_AT_DEPTH(8)},
    /* Stubs push only on their way to the resolver: in an entry, and then in the header. */
    {IN_PLT, "..", 0, 1, RULE_AT_DEPTH(0)},
    {IN_PLT, "68......00e9", 5, 10, RULE_AT_DEPTH(8)},
    {IN_PLT, "68......00f2e9", 5, 11, RULE_AT_DEPTH(8)},
    {IN_PLT, "ff35........ff25", 0, 6, RULE_AT_DEPTH(8)},
    {IN_PLT, "ff35........ff25", 6, 12, RULE_AT_DEPTH(16)},
    {IN_PLT, "ff35........f2ff25", 0, 6, RULE_AT_DEPTH(8)},
    {IN_PLT, "ff35........f2ff25", 6, 13, RULE_AT_DEPTH(16)},
    /* _init and _fini, of glibc and of musl */
    {IN_INIT, "f30f1efa4883ec08", 0, 4, RULE_AT_DEPTH(0)},
    {IN_INIT, "4883ec08", 0, 4, RULE_AT_DEPTH(0)},
    {IN_INIT, "4883ec084883c408", 4, 8, RULE_AT_DEPTH(8)},
    {IN_INIT, "4883ec0848............4885c07402ffd04883c408", 4, 22, RULE_AT_DEPTH(8)},
    {IN_INIT, "5058c3", 0, 1, RULE_AT_DEPTH(0)},
    {IN_INIT, "5058c3", 1, 2, RULE_AT_DEPTH(8)},
    /* GCC's deregister_tm_clones and register_tm_clones, with and without PIC */
    {ANYWHERE, "488d3d........488d05........4839f87415", 0, 41, RULE_AT_DEPTH(0)},
    {ANYWHERE, "488d3d........488d35........4829fe4889f048c1ee3f", 0, 57, RULE_AT_DEPTH(0)},
    {ANYWHERE, "b8........483d........7413b8", 0, 33, RULE_AT_DEPTH(0)},
    {ANYWHERE, "be........4881ee........4889f048c1ee3f", 0, 49, RULE_AT_DEPTH(0)},
    /* Its __do_global_dtors_aux until it has a frame, and the frame_dummy that follows it */
    {ANYWHERE, "f30f1efa803d........0075..55", 0, 14, RULE_AT_DEPTH(0)},
    {ANYWHERE, "803d........0075..5548833d........004889e5", 10, 21, RULE_AT_DEPTH(8)},
    {ANYWHERE, "c30f1f8000000000f30f1efae9", 8, 17, RULE_AT_DEPTH(0)},
    {ANYWHERE, "0f1f4000f30f1efaeb8a", 4, 10, RULE_AT_DEPTH(0)},
    /* The frame_dummy of a static program, up to its `mov %rsp,%rbp` and from its `pop` on */
    {ANYWHERE, "f30f1efab8........4885c0742255", 0, 15, RULE_AT_DEPTH(0)},
    {ANYWHERE, "742255be........bf........4889e5", 3, 16, RULE_AT_DEPTH(8)},
    {ANYWHERE, "4889e5e8........5de9", 9, 14, RULE_AT_DEPTH(0)},
    /* glibc's clone and clone3 end their CFI before the system call. */
    {ANYWHERE, "0f054885c07c..7401c3", 0, 10, RULE_AT_DEPTH(0)},
    /* A new thread in musl's __clone */
    {ANYWHERE, "31ed5f41ffd1", 0, 6, OUTERMOST},
    /* musl's _start and _dlstart, and the _start and _dl_start_user of glibc's ld.so */
    {FROM_ENTRY, "4831ed4889e7488d35........4883e4f0e8", 0, 22, OUTERMOST},
    {FROM_ENTRY, "4889e7e8........4989c4", 0, 80, OUTERMOST},
    /* rt_sigreturn */
    {ANYWHERE, "48c7c00f0000000f05", -1, 9, SIGNAL_FRAME(160, 168, 120, 128)},
    {ANYWHERE, "b80f0000000f05", -1, 7, SIGNAL_FRAME(160, 168, 120, 128)},
#endif
};

static bool matches(const char *hex, const uint8_t *code)
{
    for (; *hex; hex += 2, code++)
        if (*hex != '.' &&
            *code != g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]))
            return false;
    return true;
}

/* Notes in `owners` the addresses of `block` for which the pattern holds. */
static void apply(const struct elf_file *file, const struct pattern *pattern, struct range block,
                  const struct pattern **owners)
{
    int64_t size = (int64_t)(block.end - block.start);
    for (int64_t at = 1 - pattern->to; at + pattern->from < size; at++) {
        if (pattern->place == FROM_ENTRY && block.start + at != file->header.e_entry)
            continue;
        const uint8_t *code = elf_file_bytes(file, block.start + at, strlen(pattern->bytes) / 2);
        if (!code || !matches(pattern->bytes, code))
            continue;
        for (int64_t i = MAX(at + pattern->from, 0); i < MIN(at + pattern->to, size); i++)
            owners[i] = pattern;
    }
}

/* Also keeps the block within one section, or within the gap between two. */
static enum place place_of(const struct elf_file *file, uint64_t address, struct range *block)
{
    enum place place = ANYWHERE;
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (!(section.header.sh_flags & SHF_EXECINSTR))
            continue;
        struct range range = section_range(&section);
        range_split(block, range.start, address);
        range_split(block, range.end, address);
        if (range_has(range, address) && section_is_plt(&section))
            place = IN_PLT;
        if (range_has(range, address) &&
            (strcmp(section.name, ".init") == 0 || strcmp(section.name, ".fini") == 0))
            place = IN_INIT;
    }
    return place;
}

void rule_from_code(struct elf_file *file, uint64_t address, struct ranged_rule *found)
{
    struct range block = {.start = address - address % BLOCK_SIZE};
    block.end = block.start + BLOCK_SIZE;
    enum place place = place_of(file, address, &block);

    const struct pattern *owners[BLOCK_SIZE] = {0};
    for (const struct pattern *row = patterns; row < patterns + G_N_ELEMENTS(patterns); row++)
        if (row->place == place || row->place == ANYWHERE || row->place == FROM_ENTRY)
            apply(file, row, block, owners);

    const struct pattern *owner = owners[address - block.start];
    *found = (struct ranged_rule){block, owner ? owner->rule : (struct unwind_rule)NO_INFO};
    for (uint64_t at = block.start; at < block.end; at++)
        if (owners[at - block.start] != owner)
            range_split(&found->range, at < address ? at + 1 : at, address);
}
