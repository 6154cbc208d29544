/* Where CPython keeps its frames. Each number but the first three is a field's offset. */
#pragma once

#include "bpf/runtime.h"

struct python_layout {
    __u64 interpreters; /* the address of the list's head */
    __u64 code_type;
    __u32 minor_version;
    __u32 interpreter_next, interpreter_threads;
    __u32 thread_next, thread_id;
    __u32 thread_frame; /* before 3.13, that of the C frame that points to it */
    __u32 frame_previous, frame_code, frame_instruction, frame_owner;
    __u32 code_file, code_name, code_lines, code_first_line, code_instructions;
    __u32 string_size; /* of an ASCII string's header */
};

/* These have not moved since 3.11. */
#define PYTHON_OBJECT_TYPE 8
#define PYTHON_OBJECT_LENGTH 16
#define PYTHON_BYTES_DATA 32
#define PYTHON_STRING_STATE 32
#define PYTHON_CODE_VERSION 92 /* from 3.12 on */

enum python_note {
    PYTHON_FRAME, /* words[0] is the function's first line */
    PYTHON_ENTRY, /* the frames since the last of these run in the native frame at `sp` */
};

/* An attachment's detail is one of these, and for a string PYTHON_PARTS times a letter's size. */
enum python_part {
    PYTHON_NAME,
    PYTHON_FILE,
    PYTHON_LINES,
    PYTHON_PARTS,
};
