/* What the kernel side and user space agree on about system calls that become markers. */
#pragma once

#include <linux/types.h>

#define CALL_NUMBERS 512
#define CALL_TEXT_SIZE 1024

/* How to find what a call acts on. */
enum call_kind {
    CALL_IGNORED,
    CALL_ON_DESCRIPTOR, /* a file's or a socket's */
    CALL_ON_PATH,
    CALL_ON_PATH_AT, /* the path is its second argument */
    CALL_OPEN,       /* by the descriptor that it returns, or else as the two above */
    CALL_OPEN_AT,
    CALL_CONNECT,
    CALL_ACCEPT,
};

enum call_subject {
    SUBJECT_PATH,       /* text */
    SUBJECT_PATH_PARTS, /* names with their zero bytes, innermost first */
    SUBJECT_PEER,       /* a struct sockaddr, perhaps cut short */
};

/* The call ended at the record's time. */
struct call_payload {
    __u64 start;
    __s64 result;
    __u16 number;
    __u16 subject; /* enum call_subject */
    __u16 size;
    __u16 is_cut; /* the path's outer parts are missing */
    __u8 bytes[];
};
