/*
 * cprof.h: labels, tags, markers and counters for the cprof profiler.
 * SPDX-License-Identifier: MIT
 *
 * Include it and use it, from C11 or C++11 on: there is nothing to link or initialise. With
 * CPROF_DISABLE defined, and anywhere but 64-bit Linux on x86 or Arm, it compiles to nothing.
 * Text is copied at once, and NULL counts as empty. Names that end in an underscore are private.
 * docs/instrumenting.md is the guide, and docs/wire-format.md describes what the profiler reads.
 */
#ifndef CPROF_H
#define CPROF_H

#include <stddef.h>
#include <stdint.h>

/* ---- Labels and tags: part of this thread's samples until the scope ends ---- */

#define CPROF_LABEL(name) CPROF_SCOPE_(CPROF_ENTRY_LABEL, name, "", "", "")
#define CPROF_LABEL_TEXT(name, text) CPROF_SCOPE_(CPROF_ENTRY_LABEL, name, text, "", "")
/* The category colours the label and all that it calls. */
#define CPROF_LABEL_IN(category, subcategory, name)                                                \
    CPROF_SCOPE_(CPROF_ENTRY_LABEL, name, "", category, subcategory)
#define CPROF_LABEL_TEXT_IN(category, subcategory, name, text)                                     \
    CPROF_SCOPE_(CPROF_ENTRY_LABEL, name, text, category, subcategory)
/* The thread is only waiting for work. */
#define CPROF_IDLE() CPROF_LABEL_IN("Idle", "", "Idle")
#define CPROF_TAG(key, value) CPROF_SCOPE_(CPROF_ENTRY_TAG, key, value, "", "")

/* ---- Markers: a name, then any fields. Without a profiler the arguments are not evaluated ---- */

#define CPROF_MARK(...) CPROF_SEND_(CPROF_RECORD_INSTANT, 0, __VA_ARGS__, cprof_no_field_())
#define CPROF_MARK_TEXT(name, text) CPROF_MARK(name, CPROF_STR("text", text))
/* An interval, until the scope ends. */
#define CPROF_SPAN(...) CPROF_SPAN_(CPROF_UNIQUE_(cprof_span_), __VA_ARGS__, cprof_no_field_())
/* An interval with a number that is unique in the process. It may end in another thread. */
#define CPROF_MARK_START(id, ...)                                                                  \
    CPROF_SEND_(CPROF_RECORD_START, id, __VA_ARGS__, cprof_no_field_())
#define CPROF_MARK_PHASE(id, phase) CPROF_SEND_(CPROF_RECORD_PHASE, id, phase, cprof_no_field_())
#define CPROF_MARK_END(id, ...) CPROF_SEND_(CPROF_RECORD_END, id, __VA_ARGS__, cprof_no_field_())
#define CPROF_FRAME(number) CPROF_MARK("Frame", CPROF_INT("number", number), CPROF_ON_TIMELINE())

#define CPROF_STR(key, text) cprof_text_field_(CPROF_FIELD_STRING, key, text)
#define CPROF_URL(key, text) cprof_text_field_(CPROF_FIELD_URL, key, text)
#define CPROF_PATH(key, text) cprof_text_field_(CPROF_FIELD_PATH, key, text)
/* Text that is never private, such as one of a few constants. */
#define CPROF_NAME(key, text) cprof_text_field_(CPROF_FIELD_NAME, key, text)
#define CPROF_INT(key, number) cprof_number_field_(CPROF_FIELD_INTEGER, key, number)
#define CPROF_REAL(key, number) cprof_real_field_(key, number)
#define CPROF_BYTES(key, number) cprof_number_field_(CPROF_FIELD_BYTES, key, number)
#define CPROF_DURATION(key, nanoseconds) cprof_number_field_(CPROF_FIELD_DURATION, key, nanoseconds)
/* Links all markers that carry this id, in any process. See cprof_new_id. */
#define CPROF_FLOW(id) cprof_number_field_(CPROF_FIELD_FLOW, "flow", id)
#define CPROF_FLOW_END(id) cprof_number_field_(CPROF_FIELD_FLOW_END, "flow", id)
#define CPROF_LEVEL(level) CPROF_NAME("level", level)

/* These stand among the fields too. */
#define CPROF_CATEGORY(category, subcategory)                                                      \
    cprof_text_field_(CPROF_FIELD_CATEGORY, category, subcategory)
#define CPROF_BACKTRACE() cprof_number_field_(CPROF_FIELD_BACKTRACE, "", 0)
/* A backtrace that cprof_capture_backtrace took earlier. */
#define CPROF_CAUSE(id) cprof_number_field_(CPROF_FIELD_CAUSE, "", id)
/* Puts the marker on another thread of this process, given its gettid(). */
#define CPROF_ON_THREAD(tid) cprof_number_field_(CPROF_FIELD_THREAD, "", tid)
/* Also draws the marker on the thread's timeline. */
#define CPROF_ON_TIMELINE() cprof_number_field_(CPROF_FIELD_TIMELINE, "", 0)

/* ---- Counters and tasks ---- */

#define CPROF_COUNTER_ADD(name, change) CPROF_IF_ACTIVE_(cprof_counter_add_(name, change))
#define CPROF_COUNTER_SET(name, level) CPROF_LEVEL_(name, CPROF_INT("", level))
#define CPROF_COUNTER_SET_BYTES(name, level) CPROF_LEVEL_(name, CPROF_BYTES("", level))
/* The task that cprof_task_queued gave this id runs until the scope ends. */
#define CPROF_TASK(name, id)                                                                       \
    uint64_t CPROF_UNIQUE_(cprof_task_) CPROF_AT_END_(cprof_leave_span_) =                         \
        cprof_task_begin(name, id)

/* ---- What the profiler reads ---- */

#define CPROF_MAGIC 0x31667063U /* "cpf1": the version of the three structs below */
#define CPROF_NAME_SIZE 64
#define CPROF_LABEL_TEXT_MAX 255
#define CPROF_STACK_SIZE 4016
#define CPROF_BUCKETS 2048
#define CPROF_BUCKET_SIZE 8
#define CPROF_FIELDS_MAX 16
#define CPROF_FIELD_TEXT_MAX 1024
#define CPROF_PAYLOAD_MAX 2048

/* Each program and each shared library has its own. */
struct cprof_module {
    uint16_t semaphore;
    uint16_t unused;
    uint32_t magic;
    uint64_t threads;  /* the address of the buckets in which threads are found */
    uint64_t switched; /* a time, and in the lowest bit whether recording was paused then */
    char process_name[CPROF_NAME_SIZE];
};

/* Each thread has one for each module. It is followed by the entries, oldest first. */
struct cprof_thread {
    uint64_t owner; /* the thread pointer */
    uint64_t
        state; /* from the lowest: 16 bits of bytes used, 16 of the last entry, 32 of overflow */
    char name[CPROF_NAME_SIZE];
};

/* It is followed by its name, text, category and subcategory, each with a zero byte. */
struct cprof_entry {
    uint64_t place; /* an address in the stack frame that it belongs to */
    uint16_t size;  /* a multiple of 8 */
    uint16_t kind;
    uint16_t previous;
    uint16_t scope; /* not 0 if it ends with its frame */
};

enum cprof_entry_kind {
    CPROF_ENTRY_LABEL = 1,
    CPROF_ENTRY_TAG
};

enum cprof_record_kind {
    CPROF_RECORD_INSTANT = 1,
    CPROF_RECORD_START,
    CPROF_RECORD_END,
    CPROF_RECORD_PHASE,
    CPROF_RECORD_COUNTER_ADD,
    CPROF_RECORD_COUNTER_SET,
    CPROF_RECORD_TASK_QUEUED,
    CPROF_RECORD_TASK_START,
    CPROF_RECORD_BACKTRACE,
    CPROF_RECORD_SAVE
};

enum cprof_field_type {
    CPROF_FIELD_STRING = 1,
    CPROF_FIELD_URL,
    CPROF_FIELD_PATH,
    CPROF_FIELD_NAME,
    CPROF_FIELD_CATEGORY, /* the last whose value is text */
    CPROF_FIELD_INTEGER,
    CPROF_FIELD_REAL,
    CPROF_FIELD_BYTES,
    CPROF_FIELD_DURATION,
    CPROF_FIELD_FLOW,
    CPROF_FIELD_FLOW_END,
    CPROF_FIELD_BACKTRACE,
    CPROF_FIELD_CAUSE,
    CPROF_FIELD_THREAD,
    CPROF_FIELD_TIMELINE
};

/* ---- The inside. The plain functions are at the end ---- */

#ifdef __cplusplus
#define CPROF_AS_(type, value) static_cast<type>(value)
#define CPROF_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#define CPROF_NULL_ nullptr
extern "C" {
#else
#define CPROF_AS_(type, value) ((type)(value))
#define CPROF_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define CPROF_NULL_ NULL
#endif

#define CPROF_INLINE_ static inline __attribute__((always_inline, unused))
#define CPROF_JOIN_(a, b) a##b
#define CPROF_NUMBERED_(name, number) CPROF_JOIN_(name, number)
#define CPROF_UNIQUE_(name) CPROF_NUMBERED_(name, __COUNTER__)
#define CPROF_AT_END_(function) __attribute__((cleanup(function), unused))

#define CPROF_IF_ACTIVE_(statement)                                                                \
    do {                                                                                           \
        if (cprof_is_active()) {                                                                   \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

#define CPROF_SEND_(kind, id, name, ...)                                                           \
    do {                                                                                           \
        if (cprof_is_active()) {                                                                   \
            const struct cprof_field cprof_fields_[] = {__VA_ARGS__};                              \
            cprof_send_(kind, name, id, cprof_fields_,                                             \
                        sizeof cprof_fields_ / sizeof *cprof_fields_ - 1);                         \
        }                                                                                          \
    } while (0)

#define CPROF_LEVEL_(name, field)                                                                  \
    CPROF_SEND_(CPROF_RECORD_COUNTER_SET, 0, name, field, cprof_no_field_())

#define CPROF_SPAN_(span, ...)                                                                     \
    uint64_t span CPROF_AT_END_(cprof_leave_span_) = 0;                                            \
    CPROF_SEND_(CPROF_RECORD_START, span = cprof_new_id(), __VA_ARGS__)

#define CPROF_SCOPE_(...) CPROF_NAMED_SCOPE_(CPROF_UNIQUE_(cprof_scope_), __VA_ARGS__)

struct cprof_field {
    int type;
    const char *key;
    const char *text;
    uint64_t bits;
};

CPROF_INLINE_ struct cprof_field cprof_text_field_(int type, const char *key, const char *text)
{
    struct cprof_field field = {type, key, text, 0};
    return field;
}

CPROF_INLINE_ struct cprof_field cprof_bits_field_(int type, const char *key, uint64_t bits)
{
    struct cprof_field field = {type, key, CPROF_NULL_, bits};
    return field;
}

#define cprof_number_field_(type, key, number)                                                     \
    cprof_bits_field_(type, key, CPROF_AS_(uint64_t, CPROF_AS_(int64_t, number)))
#define cprof_no_field_() cprof_bits_field_(0, "", 0)

CPROF_INLINE_ struct cprof_field cprof_real_field_(const char *key, double number)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return cprof_bits_field_(CPROF_FIELD_REAL, key, bits);
}

/* The top 16 bits go into the thread's slot, and those below choose its bucket. */
CPROF_INLINE_ uint64_t cprof_thread_hash_(uint64_t thread_pointer)
{
    return (thread_pointer >> 4) * 0x9e3779b97f4a7c15ULL;
}

CPROF_INLINE_ uint64_t cprof_thread_bucket_(uint64_t hash)
{
    return (hash >> 36) % CPROF_BUCKETS * CPROF_BUCKET_SIZE;
}

#if defined(CPROF_DISABLE) || !defined(__linux__) || !defined(__LP64__) ||                         \
    !(defined(__x86_64__) || defined(__aarch64__))

#define CPROF_NAMED_SCOPE_(scope, kind, name, text, category, subcategory)                         \
    CPROF_IF_ACTIVE_(cprof_push_(kind, 0, name, text, category, subcategory))

#define cprof_is_active() 0
#define cprof_new_id() CPROF_AS_(uint64_t, 0)
#define cprof_push_(kind, scope, name, text, category, subcategory)                                \
    ((void)(name), (void)(text), (void)(category), (void)(subcategory))
#define cprof_pop_() ((void)0)
#define cprof_send_(kind, name, id, fields, count)                                                 \
    ((void)(name), (void)(id), (void)(fields), (void)(count))
#define cprof_counter_add_(name, change) ((void)(name), (void)(change))
#define cprof_set_name_(field, name) ((void)(name))
#define cprof_switch_(paused) ((void)0)

#else

#define CPROF_NAMED_SCOPE_(scope, kind, ...)                                                       \
    uint64_t scope CPROF_AT_END_(cprof_leave_scope_) =                                             \
        cprof_push_(kind, CPROF_AS_(uint16_t, CPROF_ADDRESS_(&scope) | 1), __VA_ARGS__)

#define CPROF_OUTLINE_ static __attribute__((noinline, unused))
#define CPROF_COUNTERS_ 256
/* Samples interrupt this very thread, so only the compiler could show them stores out of order. */
#define CPROF_IN_ORDER_() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#ifdef __x86_64__
#define CPROF_HERE_() (CPROF_ADDRESS_(__builtin_dwarf_cfa()) - 8)
/* In bytes, which suit either syntax: push %rbp; mov %rsp, %rbp; nop; pop %rbp; ret */
#define CPROF_EMIT_CODE_                                                                           \
    ".byte 0x55\n.cfi_def_cfa_offset 16\n.cfi_offset 6, -16\n.byte 0x48, 0x89, 0xe5\n"             \
    "990: .byte 0x90, 0x5d\n.cfi_def_cfa_offset 8\n.cfi_restore 6\n.byte 0xc3\n"
#define CPROF_EMIT_OPERANDS_ "8@%rdi 8@%rsi 8@%rdx"
#define CPROF_READ_THREAD_POINTER_ "{movq %%fs:0, %0|mov %0, qword ptr fs:0}"
#else
#define CPROF_HERE_() CPROF_ADDRESS_(__builtin_frame_address(0))
#define CPROF_EMIT_CODE_                                                                           \
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n.cfi_offset 30, -8\n"  \
    "mov x29, sp\n990: nop\nldp x29, x30, [sp], 16\n.cfi_def_cfa_offset 0\n.cfi_restore 29\n"      \
    ".cfi_restore 30\nret\n"
#define CPROF_EMIT_OPERANDS_ "8@x0 8@x1 8@x2"
#define CPROF_READ_THREAD_POINTER_ "mrs %0, tpidr_el0"
#endif

#define CPROF_DEFINE_(name, section, flags, type, kind, alignment, contents)                       \
    ".pushsection " section "." name ",\"" flags "G\",%" type ",cprof_emit_v1_,comdat\n"           \
    ".balign " alignment "\n.weak " name "\n.hidden " name "\n.type " name ",%" kind "\n" name     \
    ":\n" contents ".size " name ",.-" name "\n.popsection\n"

/*
 * In assembly because C cannot have the linker keep one copy for all files of a module.
 * The module starts a page: the kernel raises the semaphore in the first writable mapping of that
 * page of the file, and some linkers map one page twice.
 */
/* clang-format off */
__asm__(".ifndef cprof_emit_v1_\n"
        CPROF_DEFINE_("cprof_emit_v1_", ".text", "ax", "progbits", "function", "16",
                      ".cfi_startproc\n" CPROF_EMIT_CODE_ ".cfi_endproc\n")
        CPROF_DEFINE_("cprof_module_v1_", ".data", "aw", "progbits", "object", "4096",
                      ".4byte 0, 0x31667063\n.8byte cprof_shared_v1_ + 64\n.zero 72\n")
        CPROF_DEFINE_("cprof_shared_v1_", ".bss", "aw", "nobits", "object", "64",
                      ".zero 64 + 2048 * 64 + 256 * 16\n")
        CPROF_DEFINE_("cprof_local_v1_", ".tbss", "awT", "nobits", "object", "16", ".zero 4112\n")
        ".pushsection .note.stapsdt,\"G\",%note,cprof_emit_v1_,comdat\n"
        ".balign 4\n.4byte 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"
        "991: .8byte 990b, 0, cprof_module_v1_\n"
        ".asciz \"cprof\", \"records_v1\", \"" CPROF_EMIT_OPERANDS_ "\"\n"
        "992: .balign 4\n.popsection\n"
        ".endif\n");
/* clang-format on */

struct cprof_shared_ {
    uint64_t slots[(1 + CPROF_BUCKETS) * CPROF_BUCKET_SIZE]; /* the first bucket stays empty */
    struct {
        uint64_t name_hash;
        uint64_t total;
    } counters[CPROF_COUNTERS_];
};

struct cprof_local_ {
    struct cprof_thread thread;
    char entries[CPROF_STACK_SIZE];
    uint64_t slot;
    uint64_t ids_made;
};

#pragma GCC visibility push(hidden)
void cprof_emit_v1_(const void *records, size_t size, uintptr_t backtrace_above);
extern struct cprof_module cprof_module_v1_;
extern struct cprof_shared_ cprof_shared_v1_;
extern __thread struct cprof_local_ cprof_local_v1_;
#pragma GCC visibility pop

/* Whether a profiler is attached. */
CPROF_INLINE_ int cprof_is_active(void)
{
    return __builtin_expect(__atomic_load_n(&cprof_module_v1_.semaphore, __ATOMIC_RELAXED) != 0,
                            0) != 0;
}

CPROF_INLINE_ uint64_t cprof_ticks_(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* A number for a flow or an interval: never 0, and all but certainly unique on this host. */
CPROF_INLINE_ uint64_t cprof_new_id(void)
{
    uint64_t id =
        (CPROF_ADDRESS_(&cprof_local_v1_) + ++cprof_local_v1_.ids_made) * 0x9e3779b97f4a7c15ULL;
    return ((id ^ id >> 29) + cprof_ticks_()) * 0xd6e8feb86659fd93ULL >> 1 | 1ULL << 62;
}

/* Has the profiler look at this module and thread. */
CPROF_INLINE_ void cprof_announce_(void)
{
    CPROF_IF_ACTIVE_(cprof_emit_v1_(CPROF_NULL_, 0, 0));
}

/* A thread that ends leaves its slot behind, so a full bucket loses one. Its owner would notice. */
CPROF_OUTLINE_ void cprof_enrol_(struct cprof_local_ *local)
{
    __asm__ volatile(CPROF_READ_THREAD_POINTER_ : "=r"(local->thread.owner));
    /* The profiler cannot read a page that has never been touched. */
    __atomic_store_n(&local->thread.name[CPROF_NAME_SIZE - 1], 0, __ATOMIC_RELAXED);
    uint64_t hash = cprof_thread_hash_(local->thread.owner);
    uint64_t first = CPROF_BUCKET_SIZE + cprof_thread_bucket_(hash);
    uint64_t mine = hash >> 48 << 48 | CPROF_ADDRESS_(local);
    for (local->slot = first; local->slot < first + CPROF_BUCKET_SIZE; local->slot++) {
        uint64_t seen = 0;
        if (__atomic_compare_exchange_n(&cprof_shared_v1_.slots[local->slot], &seen, mine, 0,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            seen == mine)
            break;
    }
    if (local->slot == first + CPROF_BUCKET_SIZE) {
        local->slot = first + (cprof_new_id() >> 32) % CPROF_BUCKET_SIZE;
        __atomic_store_n(&cprof_shared_v1_.slots[local->slot], mine, __ATOMIC_RELAXED);
    }
    cprof_announce_();
}

CPROF_INLINE_ struct cprof_local_ *cprof_enrolled_(void)
{
    struct cprof_local_ *local = &cprof_local_v1_;
    __asm__("" : "+r"(local)); /* keeps a library from looking it up again and again */
    uint64_t seen = __atomic_load_n(&cprof_shared_v1_.slots[local->slot], __ATOMIC_RELAXED);
    if (__builtin_expect((seen ^ CPROF_ADDRESS_(local)) << 16 != 0, 0))
        cprof_enrol_(local);
    return local;
}

/* How much of the text fits, without half a character. */
CPROF_INLINE_ size_t cprof_fit_(const char *text, size_t most)
{
    size_t length = text ? __builtin_strlen(text) : 0;
    if (length <= most)
        return length;
    for (length = most; length + 3 > most && length && (text[length] & 0xc0) == 0x80;)
        length--;
    return length;
}

CPROF_INLINE_ char *cprof_copy_(char *to, const char *text, size_t length)
{
    if (length)
        __builtin_memcpy(to, text, length);
    to[length] = 0;
    return to + length + 1;
}

CPROF_INLINE_ struct cprof_entry cprof_last_(const struct cprof_local_ *local, uint64_t state)
{
    struct cprof_entry entry;
    __builtin_memcpy(&entry, local->entries + (state >> 16 & 0xffff), sizeof entry);
    return entry;
}

CPROF_INLINE_ uint64_t cprof_without_last_(uint64_t state, struct cprof_entry last)
{
    uint64_t start = state >> 16 & 0xffff;
    return start | (last.previous < start ? CPROF_AS_(uint64_t, last.previous) << 16 : 0);
}

/* The state, less the scopes that a longjmp has left. */
CPROF_INLINE_ uint64_t cprof_healed_(const struct cprof_local_ *local, uint64_t here,
                                     uint16_t scope)
{
    uint64_t state = local->thread.state;
    while (state & 0xffff) {
        struct cprof_entry last = cprof_last_(local, state);
        if (__builtin_expect(
                !last.scope || last.place > here || (last.place == here && last.scope != scope), 1))
            break;
        state = cprof_without_last_(state, last);
    }
    return state;
}

/* Returns the state to go back to. */
CPROF_INLINE_ uint64_t cprof_push_(uint16_t kind, uint16_t scope, const char *name,
                                   const char *text, const char *category, const char *subcategory)
{
    struct cprof_local_ *local = cprof_enrolled_();
    size_t name_length = cprof_fit_(name, CPROF_LABEL_TEXT_MAX);
    size_t text_length = cprof_fit_(text, CPROF_LABEL_TEXT_MAX);
    size_t category_length = cprof_fit_(category, CPROF_LABEL_TEXT_MAX);
    size_t subcategory_length = cprof_fit_(subcategory, CPROF_LABEL_TEXT_MAX);
    size_t size = (sizeof(struct cprof_entry) + name_length + text_length + category_length +
                   subcategory_length + 4 + 7) /
                  8 * 8;
    uint64_t state = cprof_healed_(local, CPROF_HERE_(), scope);
    uint64_t used = state & 0xffff;
    if (__builtin_expect(state >> 32 || used + size > CPROF_STACK_SIZE, 0)) {
        local->thread.state = state + (1ULL << 32);
        return state;
    }
    struct cprof_entry entry = {CPROF_HERE_(), CPROF_AS_(uint16_t, size), kind,
                                CPROF_AS_(uint16_t, state >> 16), scope};
    char *to = local->entries + used;
    __builtin_memcpy(to, &entry, sizeof entry);
    to = cprof_copy_(to + sizeof entry, name, name_length);
    to = cprof_copy_(to, text, text_length);
    to = cprof_copy_(to, category, category_length);
    cprof_copy_(to, subcategory, subcategory_length);
    CPROF_IN_ORDER_();
    local->thread.state = (used + size) | used << 16;
    CPROF_IN_ORDER_();
    return state;
}

CPROF_INLINE_ void cprof_leave_scope_(const uint64_t *before)
{
    CPROF_IN_ORDER_();
    /* A coroutine that was resumed may find that its entry is gone already. */
    struct cprof_thread *thread = &cprof_local_v1_.thread;
    if (__builtin_expect((*before & 0xffff) <= (thread->state & 0xffff), 1))
        thread->state = *before;
    CPROF_IN_ORDER_();
}

CPROF_INLINE_ void cprof_pop_(void)
{
    struct cprof_local_ *local = &cprof_local_v1_;
    CPROF_IN_ORDER_();
    uint64_t state = cprof_healed_(local, CPROF_HERE_(), 0);
    if (state >> 32)
        state -= 1ULL << 32;
    else if (state && !cprof_last_(local, state).scope)
        state = cprof_without_last_(state, cprof_last_(local, state));
    local->thread.state = state;
    CPROF_IN_ORDER_();
}

CPROF_INLINE_ unsigned char *cprof_pack_number_(unsigned char *to, unsigned char code,
                                                uint64_t bits)
{
    if (code != 0xcb && bits < 0x80) {
        *to = CPROF_AS_(unsigned char, bits);
        return to + 1;
    }
    *to = code;
    bits = __builtin_bswap64(bits);
    __builtin_memcpy(to + 1, &bits, sizeof bits);
    return to + 1 + sizeof bits;
}

/* `*room` is what all texts of the record may still take. */
CPROF_INLINE_ unsigned char *cprof_pack_text_(unsigned char *to, const char *text, size_t most,
                                              size_t *room)
{
    size_t length = cprof_fit_(text, most < *room ? most : *room);
    *room -= length;
    to[0] = 0xda;
    to[1] = CPROF_AS_(unsigned char, length >> 8);
    to[2] = CPROF_AS_(unsigned char, length);
    __asm__("" : "+r"(length)); /* knowing a bound, gcc would copy with a slow instruction */
    if (length)
        __builtin_memcpy(to + 3, text, length);
    return to + 3 + length;
}

CPROF_OUTLINE_ void cprof_send_(int kind, const char *name, uint64_t id,
                                const struct cprof_field *fields, size_t count)
{
    unsigned char record[CPROF_PAYLOAD_MAX];
    int wants_backtrace = kind == CPROF_RECORD_BACKTRACE;
    count = count < CPROF_FIELDS_MAX ? count : CPROF_FIELDS_MAX;
    /* Keys have room of their own, so that long values never change a marker's type. */
    size_t key_room = 320;
    size_t text_room = sizeof record - key_room - 16 - 13 * count;
    record[0] = 0xdc;
    record[1] = 0;
    record[2] = CPROF_AS_(unsigned char, 3 + 3 * count);
    record[3] = CPROF_AS_(unsigned char, kind);
    unsigned char *to = cprof_pack_text_(record + 4, name, CPROF_LABEL_TEXT_MAX, &text_room);
    to = cprof_pack_number_(to, 0xd3, id);
    for (const struct cprof_field *field = fields; count > 0; field++, count--) {
        wants_backtrace |= field->type == CPROF_FIELD_BACKTRACE;
        *to++ = CPROF_AS_(unsigned char, field->type);
        to = cprof_pack_text_(to, field->key, CPROF_NAME_SIZE, &key_room);
        if (field->type <= CPROF_FIELD_CATEGORY)
            to = cprof_pack_text_(to, field->text, CPROF_FIELD_TEXT_MAX, &text_room);
        else
            to = cprof_pack_number_(to, field->type == CPROF_FIELD_REAL ? 0xcb : 0xd3, field->bits);
    }
    cprof_emit_v1_(record, CPROF_AS_(size_t, to - record), wants_backtrace ? CPROF_HERE_() : 0);
}

/* The sum so far goes along, so that the level stays right when records are dropped. */
CPROF_OUTLINE_ void cprof_counter_add_(const char *name, int64_t change)
{
    uint64_t hash = 0;
    for (const char *at = name; at && *at; at++)
        hash = (hash + CPROF_AS_(unsigned char, *at)) * 0x9e3779b97f4a7c15ULL;
    hash |= 1;
    struct cprof_field fields[] = {CPROF_INT("change", change), CPROF_INT("total", 0)};
    for (size_t i = 0; i < CPROF_COUNTERS_; i++) {
        size_t slot = ((hash >> 40) + i) % CPROF_COUNTERS_;
        uint64_t seen = 0;
        if (__atomic_compare_exchange_n(&cprof_shared_v1_.counters[slot].name_hash, &seen, hash, 0,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            seen == hash) {
            uint64_t *total = &cprof_shared_v1_.counters[slot].total;
            fields[1].bits = __atomic_add_fetch(total, fields[0].bits, __ATOMIC_RELAXED);
            cprof_send_(CPROF_RECORD_COUNTER_ADD, name, CPROF_ADDRESS_(total), fields, 2);
            return;
        }
    }
    cprof_send_(CPROF_RECORD_COUNTER_ADD, name, 0, fields, 1);
}

#define cprof_set_name_(field, name)                                                               \
    (cprof_copy_(field, name, cprof_fit_(name, CPROF_NAME_SIZE - 1)), cprof_announce_())

CPROF_INLINE_ void cprof_switch_(uint64_t paused)
{
    __atomic_store_n(&cprof_module_v1_.switched, cprof_ticks_() << 1 | paused, __ATOMIC_RELAXED);
    cprof_announce_();
}

#endif

/* ---- Plain functions. Ends must come in the reverse order of beginnings, in the same module ----
 */

CPROF_INLINE_ void cprof_label_begin_in(const char *category, const char *subcategory,
                                        const char *name, const char *text)
{
    cprof_push_(CPROF_ENTRY_LABEL, 0, name, text, category, subcategory);
}

CPROF_INLINE_ void cprof_label_begin(const char *name)
{
    cprof_label_begin_in("", "", name, "");
}

CPROF_INLINE_ void cprof_label_text_begin(const char *name, const char *text)
{
    cprof_label_begin_in("", "", name, text);
}

CPROF_INLINE_ void cprof_label_end(void)
{
    cprof_pop_();
}

CPROF_INLINE_ void cprof_idle_begin(void)
{
    cprof_label_begin_in("Idle", "", "Idle", "");
}

CPROF_INLINE_ void cprof_idle_end(void)
{
    cprof_pop_();
}

CPROF_INLINE_ void cprof_tag_begin(const char *key, const char *value)
{
    cprof_push_(CPROF_ENTRY_TAG, 0, key, value, "", "");
}

CPROF_INLINE_ void cprof_tag_end(void)
{
    cprof_pop_();
}

/* Returns 0 without a profiler, as do the next three. */
CPROF_INLINE_ uint64_t cprof_span_begin(const char *name, const struct cprof_field *fields,
                                        size_t count)
{
    uint64_t id = 0;
    CPROF_IF_ACTIVE_(cprof_send_(CPROF_RECORD_START, name, id = cprof_new_id(), fields, count));
    return id;
}

/* For CPROF_CAUSE. */
CPROF_INLINE_ uint64_t cprof_capture_backtrace(void)
{
    uint64_t id = 0;
    CPROF_SEND_(CPROF_RECORD_BACKTRACE, id = cprof_new_id(), "", cprof_no_field_());
    return id;
}

/* The id also serves as a flow's. */
CPROF_INLINE_ uint64_t cprof_task_queued(const char *name)
{
    uint64_t id = 0;
    CPROF_SEND_(CPROF_RECORD_TASK_QUEUED, id = cprof_new_id(), name, cprof_no_field_());
    return id;
}

/* Returns the id to give to cprof_task_end. */
CPROF_INLINE_ uint64_t cprof_task_begin(const char *name, uint64_t queued)
{
    uint64_t id = 0;
    CPROF_SEND_(CPROF_RECORD_TASK_START, id = queued ? queued : cprof_new_id(), name,
                cprof_no_field_());
    return id;
}

CPROF_INLINE_ void cprof_span_end(uint64_t id)
{
    if (id)
        CPROF_MARK_END(id, "");
}

CPROF_INLINE_ void cprof_task_end(uint64_t id)
{
    cprof_span_end(id);
}

CPROF_INLINE_ void cprof_leave_span_(const uint64_t *id)
{
    cprof_span_end(*id);
}

/* These two take up to 63 bytes. */
CPROF_INLINE_ void cprof_set_thread_name(const char *name)
{
    cprof_set_name_(cprof_enrolled_()->thread.name, name);
}

CPROF_INLINE_ void cprof_set_process_name(const char *name)
{
    cprof_set_name_(cprof_module_v1_.process_name, name);
}

/* Nothing of this process is recorded until cprof_resume. */
CPROF_INLINE_ void cprof_pause(void)
{
    CPROF_MARK("Recording paused", CPROF_ON_TIMELINE());
    cprof_switch_(1);
}

CPROF_INLINE_ void cprof_resume(void)
{
    cprof_switch_(0);
    CPROF_MARK("Recording resumed", CPROF_ON_TIMELINE());
}

/* Asks for the present window to be saved now. The profiler heeds one such call in ten seconds. */
CPROF_INLINE_ void cprof_save(void)
{
    CPROF_SEND_(CPROF_RECORD_SAVE, 0, "", cprof_no_field_());
}

#ifdef __cplusplus
}
#endif

#endif
