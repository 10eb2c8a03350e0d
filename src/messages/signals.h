/*
 * Signals wake streams at once, in any process. They go over NATS, which may lose them. A message
 * then comes by the change log instead, and typing is not worth more.
 */
#pragma once

#include <sys/queue.h>

#include "service/context/service.h"

enum signal_kind {
    SIGNAL_CHANGED,
    SIGNAL_TYPING,
    SIGNAL_ONLINE,
};

struct signal {
    enum signal_kind kind;
    int64_t subject;  /* the conversation, or the user who has come online */
    int64_t until_ms; /* these two are for typing */
    char name[USER_NAME_MAX + 1];
};

/* The key of those who look at a user's presence. Other keys are users' numbers. */
static inline int64_t key_of_onlookers(int64_t user)
{
    return ~user;
}

void signal_send(struct service *service, const struct signal *signal, const struct numbers *keys);

/* The owner sets the first three, and keeps it alive while it listens. */
struct signal_listener {
    int64_t key;
    void (*hear)(void *context, const struct signal *signal);
    void *context;
    LIST_ENTRY(signal_listener) link;
};

void signals_listen(struct service *service, struct signal_listener *listener);
void signals_unlisten(struct service *service, struct signal_listener *listener);
