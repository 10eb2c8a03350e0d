/*
 * A consumer listens on an inbox of its own and speaks JetStream's pull protocol itself, because
 * the batch fetch of libnats 3.4 overflows the heap. One pull is open at a time, for as many
 * messages as the window has room for. It ends when they have come or with a status: 408 if it
 * expired. Any other status, or none in time, may mean that the durable consumer is gone, so it is
 * added again.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "loopio/nats.h"
#include "mem.h"
#include "nats_session.h"
#include "timers.h"

enum {
    PULL_EXPIRY_MS = 500,
    PULL_OVERDUE_MS = 800,
};

struct lio_nats_consumer {
    struct lio_nats_listener listener; /* first, so that either pointer is the other */
    char *name;
    char *subject;
    char *pull_subject;
    size_t window;

    /* The loop's, until the listener is closed. */
    struct lio_nats_envelopes taken;
    size_t taken_count;

    /* Under the lock. */
    struct lio_nats_envelopes arrived;
    struct lio_nats_envelopes acknowledged;
    size_t held;     /* arrived or taken */
    size_t expected; /* of the open pull */
    uint64_t overdue_ms;
    bool in_doubt;
    int64_t created;
};

static void lock(struct lio_nats_consumer *consumer)
{
    pthread_mutex_lock(&consumer->listener.nats->lock);
}

static void unlock(struct lio_nats_consumer *consumer)
{
    pthread_mutex_unlock(&consumer->listener.nats->lock);
}

static size_t pull_size(const struct lio_nats_consumer *consumer)
{
    bool may_pull = !consumer->in_doubt && consumer->expected == 0;
    return may_pull && consumer->held < consumer->window ? consumer->window - consumer->held : 0;
}

static bool has_header(natsMsg *message, const char *name, const char *expected)
{
    const char *value = NULL;
    natsMsgHeader_Get(message, name, &value);
    return value != NULL && strcmp(value, expected) == 0;
}

static void receive_status(struct lio_nats_consumer *consumer, natsMsg *message)
{
    if (has_header(message, "Description", "Consumer Deleted")) {
        /* The pull is left to fall overdue. */
        consumer->overdue_ms = lio_now_ms() + LIO_NATS_DELETION_MS;
        return;
    }
    consumer->expected = 0;
    if (!has_header(message, "Status", "408"))
        consumer->in_doubt = true;
}

static void receive_job(struct lio_nats_consumer *consumer, natsMsg *message)
{
    struct lio_nats_envelope *envelope =
        lio_nats_envelope_new(natsMsg_GetReply(message), natsMsg_GetData(message),
                              (size_t)natsMsg_GetDataLength(message));
    envelope->consumer_created = consumer->created;
    STAILQ_INSERT_TAIL(&consumer->arrived, envelope, link);
    consumer->held++;
    if (consumer->expected > 0)
        consumer->expected--;
    lio_nats_listener_notify(&consumer->listener);
}

static void receive(struct lio_nats_listener *listener, natsMsg *message)
{
    struct lio_nats_consumer *consumer = (struct lio_nats_consumer *)listener;
    if (natsMsg_GetReply(message) == NULL)
        receive_status(consumer, message);
    else
        receive_job(consumer, message);
    if (pull_size(consumer) > 0)
        lio_nats_wake_keeper(listener->nats);
}

/* Sends `verdict` for each message and empties the list. */
static void answer(struct lio_nats_consumer *consumer, struct lio_nats_session *session,
                   struct lio_nats_envelopes *list, const char *verdict)
{
    struct lio_nats_envelopes envelopes = STAILQ_HEAD_INITIALIZER(envelopes);
    lock(consumer);
    STAILQ_CONCAT(&envelopes, list);
    int64_t created = consumer->created;
    unlock(consumer);

    /* A new stream numbers its messages from 1 again, so an old answer could hit the wrong one. */
    struct lio_nats_envelope *envelope;
    STAILQ_FOREACH (envelope, &envelopes, link)
        if (envelope->consumer_created == created)
            lio_nats_session_publish(session, envelope->subject, NULL, verdict, strlen(verdict));
    lio_nats_envelopes_clear(&envelopes);
}

static bool is_in_doubt(struct lio_nats_consumer *consumer)
{
    lock(consumer);
    bool overdue = consumer->expected > 0 && lio_now_ms() >= consumer->overdue_ms;
    bool in_doubt = consumer->in_doubt || overdue;
    unlock(consumer);
    return in_doubt;
}

static bool add_durable(struct lio_nats_consumer *consumer, struct lio_nats_session *session)
{
    int64_t created = lio_nats_session_add_consumer(session, consumer->name, consumer->subject);
    if (lio_nats_session_has_failed(session))
        return false;
    lock(consumer);
    consumer->created = created;
    consumer->expected = 0;
    consumer->in_doubt = false;
    unlock(consumer);
    return true;
}

static void pull(struct lio_nats_consumer *consumer, struct lio_nats_session *session)
{
    lock(consumer);
    size_t count = pull_size(consumer);
    if (count > 0) {
        consumer->expected = count;
        consumer->overdue_ms = lio_now_ms() + PULL_OVERDUE_MS;
    }
    unlock(consumer);
    if (count == 0)
        return;

    char request[80];
    snprintf(request, sizeof request, "{\"batch\":%zu,\"expires\":%lld}", count,
             PULL_EXPIRY_MS * 1000000LL);
    lio_nats_session_publish(session, consumer->pull_subject, consumer->listener.subject, request,
                             strlen(request));
}

static void serve(struct lio_nats_listener *listener, struct lio_nats_session *session, bool is_new)
{
    struct lio_nats_consumer *consumer = (struct lio_nats_consumer *)listener;
    if ((is_new || is_in_doubt(consumer)) && !add_durable(consumer, session))
        return;
    answer(consumer, session, &consumer->acknowledged, "+ACK");
    pull(consumer, session);
}

static void leave(struct lio_nats_listener *listener, struct lio_nats_session *session)
{
    struct lio_nats_consumer *consumer = (struct lio_nats_consumer *)listener;
    answer(consumer, session, &consumer->acknowledged, "+ACK");
    lio_nats_session_drop_dead_pulls(session, consumer->name);
    answer(consumer, session, &consumer->taken, "-NAK");
    answer(consumer, session, &consumer->arrived, "-NAK");
}

static void fini(struct lio_nats_listener *listener)
{
    struct lio_nats_consumer *consumer = (struct lio_nats_consumer *)listener;
    lio_nats_envelopes_clear(&consumer->acknowledged);
    lio_nats_envelopes_clear(&consumer->taken);
    lio_nats_envelopes_clear(&consumer->arrived);
    free(consumer->name);
    free(consumer->subject);
    free(consumer->pull_subject);
}

static char *new_inbox(void)
{
    natsInbox *inbox = NULL;
    natsInbox_Create(&inbox);
    char *copy = lio_strdup(lio_check(inbox));
    natsInbox_Destroy(inbox);
    return copy;
}

static char *new_pull_subject(const char *stream, const char *name)
{
    char *subject;
    bool made = asprintf(&subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", stream, name) >= 0;
    return lio_check(made ? subject : NULL);
}

struct lio_nats_consumer *lio_nats_consume(struct lio_nats *nats, struct lio_loop *loop,
                                           const struct lio_nats_consumer_options *options)
{
    static const struct lio_nats_listener_kind kind = {receive, serve, leave, fini};

    struct lio_nats_consumer *consumer = lio_zalloc(sizeof *consumer);
    consumer->listener = (struct lio_nats_listener){
        .kind = &kind,
        .nats = nats,
        .loop = loop,
        .subject = new_inbox(),
        .on_message = options->on_ready,
        .context = options->context,
    };
    consumer->name = lio_strdup(options->name);
    consumer->subject = lio_strdup(options->subject);
    consumer->pull_subject = new_pull_subject(nats->stream, options->name);
    consumer->window = MAX(options->window, 1);
    STAILQ_INIT(&consumer->taken);
    STAILQ_INIT(&consumer->arrived);
    STAILQ_INIT(&consumer->acknowledged);
    lio_nats_listener_start(&consumer->listener);
    return consumer;
}

void lio_nats_consumer_free(struct lio_nats_consumer *consumer)
{
    lio_nats_listener_free(&consumer->listener);
}

const struct lio_nats_message *lio_nats_take(struct lio_nats_consumer *consumer)
{
    lock(consumer);
    struct lio_nats_envelope *envelope = STAILQ_FIRST(&consumer->arrived);
    if (envelope != NULL)
        STAILQ_REMOVE_HEAD(&consumer->arrived, link);
    unlock(consumer);
    if (envelope == NULL)
        return NULL;
    STAILQ_INSERT_TAIL(&consumer->taken, envelope, link);
    consumer->taken_count++;
    return &envelope->message;
}

void lio_nats_ack_taken(struct lio_nats_consumer *consumer)
{
    if (consumer->taken_count == 0)
        return;
    lock(consumer);
    STAILQ_CONCAT(&consumer->acknowledged, &consumer->taken);
    consumer->held -= consumer->taken_count;
    if (pull_size(consumer) > 0) /* or else the keeper's next round is soon enough */
        lio_nats_wake_keeper(consumer->listener.nats);
    unlock(consumer);
    consumer->taken_count = 0;
}
