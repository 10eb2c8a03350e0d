/*
 * Three kinds of thread meet here. Loops queue what they want done. The keeper, which is ours,
 * makes every call to libnats that can block. libnats delivers messages on threads of its own. They
 * share one lock, which nobody holds while blocking or running a callback of the user.
 */
#pragma once

#include <nats/nats.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "loopio/nats_types.h"

struct lio_nats_session;

/* A message to send, or one that has arrived. free() frees it. */
struct lio_nats_envelope {
    STAILQ_ENTRY(lio_nats_envelope) link;
    struct lio_nats_message message;
    const char *subject;      /* where it goes, or where its acknowledgement does */
    int64_t consumer_created; /* when the durable consumer that sent it was created */
    alignas(max_align_t) char bytes[];
};

STAILQ_HEAD(lio_nats_envelopes, lio_nats_envelope);

struct lio_nats_envelope *lio_nats_envelope_new(const char *subject, const void *data, size_t size);
void lio_nats_envelopes_clear(struct lio_nats_envelopes *envelopes);

/* What a consumer adds to the listener that it is built on. Only `receive` is required. */
struct lio_nats_listener_kind {
    /* With the lock held, on a thread of libnats, whose accessors do not block. */
    void (*receive)(struct lio_nats_listener *listener, natsMsg *message);
    /* The rest run on the keeper. `is_new` is true the first time on each connection. */
    void (*serve)(struct lio_nats_listener *listener, struct lio_nats_session *session,
                  bool is_new);
    void (*leave)(struct lio_nats_listener *listener, struct lio_nats_session *session);
    void (*fini)(struct lio_nats_listener *listener);
};

struct lio_nats_listener {
    const struct lio_nats_listener_kind *kind;
    struct lio_nats *nats;
    struct lio_loop *loop;
    char *subject;
    lio_fn *on_message;
    void *context;

    /* Under the lock. */
    STAILQ_ENTRY(lio_nats_listener) link;
    struct lio_task task;
    bool posted;
    bool closed; /* its owner has let go of it, and the keeper will free it */

    /* The keeper's. */
    natsSubscription *subscription;
    sem_t delivery_ended;
    bool left;
};

STAILQ_HEAD(lio_nats_listeners, lio_nats_listener);

struct lio_nats {
    natsOptions *connect_options;
    char *stream;
    char *stream_subjects;
    int64_t stream_max_bytes;
    int stream_replicas;
    size_t max_unsent_bytes;
    pthread_t keeper;
    atomic_bool connected;

    pthread_mutex_t telling; /* guards these two, and is held while the callback runs */
    lio_state_fn *on_state;
    void *context;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wakeup;
    bool has_work;
    bool stopping;
    bool released; /* by the first of owner and keeper to be done; the other frees it */
    struct lio_nats_listeners joining;
    struct lio_nats_envelopes unsent;
    size_t unsent_bytes;
};

/* With the lock held. */
void lio_nats_wake_keeper(struct lio_nats *nats);

/* Keeps the connection until `stopping` is set. */
void lio_nats_keep(struct lio_nats *nats);

/* Hands a listener to the keeper, once the caller has filled in its first six fields. */
void lio_nats_listener_start(struct lio_nats_listener *listener);

/* With the lock held: has `on_message` run on the listener's loop. */
void lio_nats_listener_notify(struct lio_nats_listener *listener);

/* On the keeper: subscribes, serves or unsubscribes, whichever is due. */
void lio_nats_listener_serve(struct lio_nats_listener *listener, struct lio_nats_session *session);

/* On the keeper, once no message can be arriving for it. The second also frees it. */
void lio_nats_listener_detach(struct lio_nats_listener *listener);
void lio_nats_listener_destroy(struct lio_nats_listener *listener);

bool lio_nats_listener_is_closed(struct lio_nats_listener *listener);
