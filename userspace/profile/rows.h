/*
 * The rows of the model's tables. A uint32_t named after a table is the id of a row in it, and
 * "text" is the id of a string; NONE is absent. Times are Unix nanoseconds, 0 where unknown.
 * In a row with a "key ends" line, the fields above it identify the row; otherwise all do.
 */
#pragma once

#include <stdint.h>

/* ---- Code ---- */

struct library {
    uint32_t name;     /* text: the last part of the path, or "[vdso]" */
    uint32_t path;     /* text, as the process saw it */
    uint32_t build_id; /* text: lower-case hex */
    uint32_t arch;     /* text: "x86_64", "x86", "arm64" */
};

enum function_kind {
    FUNCTION_NATIVE,
    FUNCTION_KERNEL,
    FUNCTION_JIT,    /* generated code that is no script function */
    FUNCTION_SCRIPT, /* Python, JavaScript, Java */
    FUNCTION_LABEL,
    FUNCTION_WAIT, /* the leaf of a wait: why the thread was not running */
    FUNCTION_NOTE, /* said by cprof, such as "[truncated]" */
    FUNCTION_KINDS,
};

struct function {
    uint32_t name; /* text, demangled */
    uint32_t library;
    uint32_t file; /* text */
    uint32_t kind; /* enum function_kind */
    /* key ends */
    uint32_t line;        /* where it begins */
    uint32_t public_name; /* text: of a label that has run-time text, the name without it */
};

/* A range of machine code: the function that inlined frames were compiled into. */
struct symbol {
    uint32_t library;
    uint32_t address;
    uint32_t size;
    uint32_t name; /* text */
};

struct category {
    uint32_t name;        /* text */
    uint32_t subcategory; /* text */
};

struct frame {
    uint32_t function;
    uint32_t symbol;
    uint32_t address; /* from the library's base; in a caller, the return address less one */
    uint32_t line;    /* in the function's file */
    uint32_t inline_depth;
    uint32_t category; /* NONE: the one that goes with the function's kind */
};

struct stack {
    uint32_t prefix; /* the caller's stack, always a smaller id */
    uint32_t frame;
};

struct source {
    uint32_t file; /* text */
    /* key ends */
    uint32_t content; /* text */
};

/* ---- Who ran ---- */

/* A set of tags is a chain of these, known by its last link. Each key stands once. */
struct tag {
    uint32_t rest;  /* always a smaller id */
    uint32_t key;   /* text */
    uint32_t value; /* text */
};

/* One program in one process: an exec starts a new row with the same pid. */
struct process {
    int64_t birth; /* the host's monotonic clock at `start`: tells reused pids apart */
    uint32_t host; /* text */
    uint32_t pid;
    /* key ends */
    int64_t start;
    int64_t end;   /* 0 while it lives */
    uint32_t name; /* text */
    uint32_t tags; /* --tag, container, pod and the like; they hold for all its samples */
};

struct thread {
    int64_t birth;
    uint32_t process;
    uint32_t tid; /* the process's pid for its main thread */
    /* key ends */
    int64_t start;
    int64_t end;
    uint32_t name; /* text: the latest */
};

/* ---- What happened. These tables are lists, only roughly in time order. ---- */

/*
 * On a CPU, `weight` is the nanoseconds of CPU that the sample stands for, normally the period.
 * In a wait it is the nanoseconds waited from `time` on. Times have microsecond precision.
 */
struct sample {
    int64_t time;
    int64_t weight;
    uint32_t thread;
    uint32_t stack;
    uint32_t tags;
    uint32_t delay; /* microseconds that the thread's oldest queued task had waited */
};

struct allocation {
    int64_t time;
    int64_t bytes; /* the estimate that it stands for; negative for a free */
    uint64_t address;
    uint32_t thread;
    uint32_t stack; /* for a free, the stack that allocated */
    uint32_t tags;
};

enum field_format {
    FIELD_STRING, /* the first four hold a text id */
    FIELD_URL,
    FIELD_PATH,
    FIELD_NAME, /* text chosen by the programmer, such as a log level: never private */
    FIELD_INTEGER,
    FIELD_REAL, /* the bits of a double */
    FIELD_BYTES,
    FIELD_DURATION, /* nanoseconds */
    FIELD_TIME,     /* Unix nanoseconds */
    FIELD_FLOW,
    FIELD_FLOW_END,
    FIELD_FORMATS,
};

/* A list of fields is a chain of these, known by its last link. */
struct field {
    uint32_t previous; /* always a smaller id */
    uint32_t key;      /* text */
    uint32_t format;   /* enum field_format */
};

enum marker_place {
    MARKER_IN_OVERVIEW = 1, /* also drawn on the thread's timeline */
    MARKER_IN_FILE_IO = 2,
    MARKER_IN_MEMORY = 4,
    MARKER_PLACES_END = 8,
};

struct marker_type {
    uint32_t name; /* text */
    uint32_t category;
    uint32_t fields;
    uint32_t places; /* enum marker_place bits */
};

enum marker_phase {
    MARKER_INSTANT,  /* at `start` */
    MARKER_INTERVAL, /* `start` may lie before the window */
    MARKER_OPEN,     /* not ended when the window closed */
    MARKER_CLOSE,    /* ended at `end`; its start was not seen */
    MARKER_PHASES,
};

struct marker {
    int64_t start;
    int64_t end;
    /* Shared by a MARKER_OPEN and whatever continues it in later windows of the run; else 0. */
    uint64_t pair;
    uint32_t thread;
    uint32_t marker_type;
    uint32_t phase; /* enum marker_phase */
    uint32_t stack;
    uint32_t values; /* the first of as many rows as its type has fields, first field first */
};

/* The value of one field. Text formats use `text`, the others `number`. */
struct value {
    int64_t number;
    uint32_t text;
};

enum counter_unit {
    COUNTER_NUMBER,
    COUNTER_BYTES,
    COUNTER_MICROJOULES, /* energy used so far, drawn as power */
    COUNTER_UNITS,
};

struct counter {
    uint32_t process;
    uint32_t name; /* text */
    uint32_t unit; /* enum counter_unit */
};

struct reading {
    int64_t time;
    int64_t level; /* absolute, never a change */
    uint32_t counter;
};

struct pause {
    int64_t start;
    int64_t end;
    uint32_t reason; /* text */
};

/* ---- What cprof says about the recording ---- */

enum tally_kind {
    TALLY_STACKS, /* samples by how their stack ended; see STACKS_WHOLE */
    TALLY_LOSS,   /* things that were dropped, by cause */
    TALLY_COST,   /* nanoseconds of CPU that cprof used, by part */
    TALLY_MEMORY, /* peak bytes that cprof held, by part; merged by maximum, all others by sum */
    TALLY_ADVICE, /* samples that the advice in `name` would mend */
    TALLY_KINDS,
};

#define STACKS_WHOLE "whole"

struct tally {
    uint32_t kind; /* enum tally_kind */
    uint32_t name; /* text, fit to show */
    /* key ends */
    int64_t value;
};

enum fact_kind {
    FACT_HOST,          /* see the FACT_ names below */
    FACT_CONFIGURATION, /* names are fit to show */
    FACT_KINDS,
};

#define FACT_HOSTNAME "Host"
#define FACT_KERNEL "Kernel"
#define FACT_ARCH "Architecture"
#define FACT_CPU_NAME "Processor"
#define FACT_CPUS "CPUs"           /* decimal */
#define FACT_MEMORY "Memory bytes" /* decimal */
#define FACT_FEATURES "Features"   /* of the configuration, between commas */
#define FACT_EVENT "Sampled event" /* of the configuration, where it is not the clock */

struct fact {
    uint32_t kind; /* enum fact_kind */
    uint32_t name; /* text */
    /* key ends */
    uint32_t value; /* text */
};
