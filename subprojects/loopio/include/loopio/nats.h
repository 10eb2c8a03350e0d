/*
 * NATS for event loops: one connection for the whole process, whose blocking calls run on a thread
 * of its own. It connects and reconnects by itself, and creates its JetStream work queue whenever
 * that is missing. Publishing is best effort, so the sender needs its own record of what matters.
 */
#pragma once

#include "loopio/nats_types.h"

/* Copies the options. Returns NULL with a static `*cause` if they are not valid. */
struct lio_nats *lio_nats_new(const struct lio_nats_options *options, const char **cause);

/* Sends what it can within a moment, then stops. Free listeners and consumers first. */
void lio_nats_free(struct lio_nats *nats);

/* These two may be called from any thread, and never block. False if the message was dropped. */
bool lio_nats_publish(struct lio_nats *nats, const char *subject, const void *data, size_t size);
bool lio_nats_is_connected(const struct lio_nats *nats);

/* Runs `on_message` on the loop after messages on `subject`; several may be told as one. */
struct lio_nats_listener *lio_nats_listen(struct lio_nats *nats, struct lio_loop *loop,
                                          const char *subject, lio_fn *on_message, void *context);
void lio_nats_listener_free(struct lio_nats_listener *listener);

/*
 * A listener that also keeps the messages, one after another, and drops those beyond 4 MiB. The
 * caller frees what it takes, which may be NULL.
 */
struct lio_nats_listener *lio_nats_receive(struct lio_nats *nats, struct lio_loop *loop,
                                           const char *subject, lio_fn *on_ready, void *context);
char *lio_nats_take_received(struct lio_nats_listener *listener, size_t *size);

struct lio_nats_consumer *lio_nats_consume(struct lio_nats *nats, struct lio_loop *loop,
                                           const struct lio_nats_consumer_options *options);

/* Gives messages that were not acknowledged back to the queue. */
void lio_nats_consumer_free(struct lio_nats_consumer *consumer);

/* The oldest message that has arrived, or NULL. It lives until the next lio_nats_ack_taken(). */
const struct lio_nats_message *lio_nats_take(struct lio_nats_consumer *consumer);

/* Acknowledges every message taken so far, which makes room for more. */
void lio_nats_ack_taken(struct lio_nats_consumer *consumer);
