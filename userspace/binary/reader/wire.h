/* Messages between the caller, the parser and the opener, over stream sockets. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WIRE_MAX_BODY (256u << 20)
#define WIRE_NO_DEADLINE INT64_MAX

struct message {
    uint32_t kind;
    uint64_t value;
    int fds[2]; /* -1 where there is none */
    void *body; /* when received, a zero byte follows it */
    size_t size;
};

#define MESSAGE(...) ((struct message){.fds = {-1, -1}, __VA_ARGS__})

/* Releases what a received message holds. */
void message_clear(struct message *message);
#define auto_message __attribute__((cleanup(message_clear))) struct message

struct wire {
    int socket;
    bool takes_fds;
    int64_t deadline; /* on CLOCK_MONOTONIC */
    /* If set, it is asked at the deadline for a later one. */
    int64_t (*extend)(void *context);
    void *context;
};

/* Both set errno when they fail, to ETIMEDOUT if the deadline passed. */
bool wire_send(const struct wire *wire, const struct message *message);
bool wire_receive(const struct wire *wire, struct message *message);
