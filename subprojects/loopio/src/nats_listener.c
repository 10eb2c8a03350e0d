/*
 * A listener belongs to its loop until it is closed, and then to the keeper, which frees it only
 * after the server has confirmed that it sends no more: libnats 3.4 can crash if a subscription is
 * destroyed as a message arrives.
 */
#include <stdlib.h>

#include "loopio/nats.h"
#include "mem.h"
#include "nats_session.h"

static void tell_loop(void *context)
{
    struct lio_nats_listener *listener = context;
    pthread_mutex_lock(&listener->nats->lock);
    listener->posted = false;
    pthread_mutex_unlock(&listener->nats->lock);
    listener->on_message(listener->context);
}

void lio_nats_listener_notify(struct lio_nats_listener *listener)
{
    if (listener->posted || listener->closed)
        return;
    listener->posted = true;
    lio_post(listener->loop, &listener->task, tell_loop, listener);
}

void lio_nats_listener_start(struct lio_nats_listener *listener)
{
    struct lio_nats *nats = listener->nats;
    sem_init(&listener->delivery_ended, 0, 0);
    pthread_mutex_lock(&nats->lock);
    STAILQ_INSERT_TAIL(&nats->joining, listener, link);
    lio_nats_wake_keeper(nats);
    pthread_mutex_unlock(&nats->lock);
}

static void notify_only(struct lio_nats_listener *listener, natsMsg *message)
{
    (void)message;
    lio_nats_listener_notify(listener);
}

struct lio_nats_listener *lio_nats_listen(struct lio_nats *nats, struct lio_loop *loop,
                                          const char *subject, lio_fn *on_message, void *context)
{
    static const struct lio_nats_listener_kind kind = {.receive = notify_only};

    struct lio_nats_listener *listener = lio_zalloc(sizeof *listener);
    *listener = (struct lio_nats_listener){
        .kind = &kind,
        .nats = nats,
        .loop = loop,
        .subject = lio_strdup(subject),
        .on_message = on_message,
        .context = context,
    };
    lio_nats_listener_start(listener);
    return listener;
}

void lio_nats_listener_free(struct lio_nats_listener *listener)
{
    struct lio_nats *nats = listener->nats;
    pthread_mutex_lock(&nats->lock);
    lio_task_cancel(listener->loop, &listener->task);
    listener->closed = true;
    lio_nats_wake_keeper(nats);
    pthread_mutex_unlock(&nats->lock);
}

bool lio_nats_listener_is_closed(struct lio_nats_listener *listener)
{
    pthread_mutex_lock(&listener->nats->lock);
    bool closed = listener->closed;
    pthread_mutex_unlock(&listener->nats->lock);
    return closed;
}

static void on_delivery(natsConnection *connection, natsSubscription *subscription,
                        natsMsg *message, void *context)
{
    (void)connection;
    (void)subscription;
    struct lio_nats_listener *listener = context;
    pthread_mutex_lock(&listener->nats->lock);
    listener->kind->receive(listener, message);
    pthread_mutex_unlock(&listener->nats->lock);
    natsMsg_Destroy(message);
}

static void on_delivery_ended(void *context)
{
    struct lio_nats_listener *listener = context;
    sem_post(&listener->delivery_ended);
}

static void subscribe(struct lio_nats_listener *listener, struct lio_nats_session *session)
{
    natsStatus status = natsConnection_Subscribe(&listener->subscription, session->connection,
                                                 listener->subject, on_delivery, listener);
    if (!lio_nats_session_note(session, status))
        return;
    status = natsSubscription_SetOnCompleteCB(listener->subscription, on_delivery_ended, listener);
    if (!lio_nats_session_note(session, status))
        on_delivery_ended(listener); /* the connection has closed already */
    session->unflushed = true;
}

static void leave(struct lio_nats_listener *listener, struct lio_nats_session *session)
{
    listener->left = true;
    if (listener->subscription == NULL)
        return;
    lio_nats_session_note(session, natsSubscription_Unsubscribe(listener->subscription));
    session->unflushed = true;
    if (listener->kind->leave != NULL)
        listener->kind->leave(listener, session);
}

void lio_nats_listener_serve(struct lio_nats_listener *listener, struct lio_nats_session *session)
{
    if (lio_nats_session_has_failed(session))
        return;
    if (lio_nats_listener_is_closed(listener)) {
        leave(listener, session);
        return;
    }
    bool is_new = listener->subscription == NULL;
    if (is_new)
        subscribe(listener, session);
    if (listener->kind->serve != NULL)
        listener->kind->serve(listener, session, is_new);
}

void lio_nats_listener_detach(struct lio_nats_listener *listener)
{
    if (listener->subscription == NULL)
        return;
    natsSubscription_Destroy(listener->subscription);
    listener->subscription = NULL;
    while (sem_wait(&listener->delivery_ended) != 0)
        continue;
}

void lio_nats_listener_destroy(struct lio_nats_listener *listener)
{
    lio_nats_listener_detach(listener);
    if (listener->kind->fini != NULL)
        listener->kind->fini(listener);
    sem_destroy(&listener->delivery_ended);
    free(listener->subject);
    free(listener);
}
