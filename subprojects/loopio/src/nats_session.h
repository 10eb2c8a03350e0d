/*
 * One connection to NATS, for the keeper's use. Calls block for a bounded time. After the first
 * failure they do nothing, so a caller may make several and check once.
 */
#pragma once

#include "health.h"
#include "nats_shared.h"

enum {
    /*
     * The server forgets a stream or a consumer before it removes its folder. One that is created
     * again in between loses its files, and then stores nothing while it looks sound.
     */
    LIO_NATS_DELETION_MS = 1000,
};

struct lio_nats_session {
    const struct lio_nats *nats;
    natsConnection *connection;
    jsCtx *jetstream;
    bool has_seen_stream;
    bool unflushed;
    uint64_t next_check_ms;
    char failure[LIO_CAUSE_SIZE];
};

/* Options for connections that do not reconnect by themselves, or NULL with a static `*cause`. */
natsOptions *lio_nats_connect_options(const struct lio_nats_options *given, const char **cause);

/* Close it even if opening failed. */
void lio_nats_session_open(struct lio_nats_session *session, const struct lio_nats *nats);
void lio_nats_session_close(struct lio_nats_session *session);

bool lio_nats_session_has_failed(const struct lio_nats_session *session);

/* Fails the session unless `status` is NATS_OK. Returns whether the session is sound. */
bool lio_nats_session_note(struct lio_nats_session *session, natsStatus status);

/* Notices a closed connection, and once a second a silent server or a missing stream. */
void lio_nats_session_check(struct lio_nats_session *session);

/* Creates what is missing. Returns the time at which the consumer was created. */
int64_t lio_nats_session_add_consumer(struct lio_nats_session *session, const char *name,
                                      const char *subject);

/*
 * Has the server forget pulls that nobody listens to any more. Were nats-server 2.9 to meet one
 * with a message to redeliver, it would hold that message back and repeat another.
 */
void lio_nats_session_drop_dead_pulls(struct lio_nats_session *session, const char *consumer);

/* `reply` may be NULL. */
void lio_nats_session_publish(struct lio_nats_session *session, const char *subject,
                              const char *reply, const void *data, size_t size);

/* Writes what is buffered, and waits until the server has read it. */
void lio_nats_session_flush(struct lio_nats_session *session);
