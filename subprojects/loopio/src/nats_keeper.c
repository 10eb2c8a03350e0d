/*
 * The keeper works in rounds: it takes all that the loops have queued, and sends it in one write.
 * Any failure ends the session. The next one subscribes again and creates whatever the server
 * lacks, so a first connection, a restart and a server that lost its data are all the same case.
 */
#include <time.h>

#include "nats_session.h"
#include "timers.h"

enum {
    IDLE_ROUND_MS = 100,
};

struct keeper {
    struct lio_nats *nats;
    struct lio_nats_session session;
    struct lio_nats_listeners listeners;
    struct lio_health health;
};

static void tell_state(void *context, const char *cause)
{
    struct lio_nats *nats = context;
    nats->connected = cause == NULL;
    pthread_mutex_lock(&nats->telling);
    if (nats->on_state != NULL)
        nats->on_state(nats->context, cause);
    pthread_mutex_unlock(&nats->telling);
}

/* Sleeps for `ms` at most, and not once `*interruption` is set. Returns whether to stop. */
static bool rest(struct lio_nats *nats, uint64_t ms, const bool *interruption)
{
    uint64_t end_ms = lio_now_ms() + ms;
    struct timespec end = {(time_t)(end_ms / 1000), (long)(end_ms % 1000) * 1000000};
    pthread_mutex_lock(&nats->lock);
    while (!*interruption && pthread_cond_timedwait(&nats->wakeup, &nats->lock, &end) == 0)
        continue;
    bool stopping = nats->stopping;
    pthread_mutex_unlock(&nats->lock);
    return stopping;
}

static void remove_listeners_that_left(struct keeper *keeper)
{
    struct lio_nats_listeners all = STAILQ_HEAD_INITIALIZER(all);
    STAILQ_CONCAT(&all, &keeper->listeners);
    for (struct lio_nats_listener *listener; (listener = STAILQ_FIRST(&all)) != NULL;) {
        STAILQ_REMOVE_HEAD(&all, link);
        if (listener->left)
            lio_nats_listener_destroy(listener);
        else
            STAILQ_INSERT_TAIL(&keeper->listeners, listener, link);
    }
}

static void send_all(struct keeper *keeper, struct lio_nats_envelopes *envelopes)
{
    struct lio_nats_envelope *envelope;
    STAILQ_FOREACH (envelope, envelopes, link)
        lio_nats_session_publish(&keeper->session, envelope->subject, NULL, envelope->message.data,
                                 envelope->message.size);
    lio_nats_envelopes_clear(envelopes);
    lio_nats_session_flush(&keeper->session);
}

/* Returns whether the session is still sound. */
static bool run_round(struct keeper *keeper)
{
    struct lio_nats *nats = keeper->nats;
    lio_nats_session_check(&keeper->session);
    if (lio_nats_session_has_failed(&keeper->session))
        return false;

    struct lio_nats_envelopes unsent = STAILQ_HEAD_INITIALIZER(unsent);
    pthread_mutex_lock(&nats->lock);
    STAILQ_CONCAT(&keeper->listeners, &nats->joining);
    STAILQ_CONCAT(&unsent, &nats->unsent);
    size_t taken_bytes = nats->unsent_bytes;
    nats->has_work = nats->stopping;
    pthread_mutex_unlock(&nats->lock);

    struct lio_nats_listener *listener;
    STAILQ_FOREACH (listener, &keeper->listeners, link)
        lio_nats_listener_serve(listener, &keeper->session);
    send_all(keeper, &unsent);

    pthread_mutex_lock(&nats->lock);
    nats->unsent_bytes -= taken_bytes;
    pthread_mutex_unlock(&nats->lock);
    return !lio_nats_session_has_failed(&keeper->session);
}

/* Returns when the session has failed, or after a last round that began once it was to stop. */
static void serve_session(struct keeper *keeper)
{
    struct lio_nats *nats = keeper->nats;
    for (bool last = false; run_round(keeper) && !last;) {
        lio_health_set_up(&keeper->health);
        remove_listeners_that_left(keeper); /* the flush has seen their last message out */
        last = rest(nats, IDLE_ROUND_MS, &nats->has_work);
    }
}

/* Needs a closed connection. */
static void detach_listeners(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->nats->lock);
    STAILQ_CONCAT(&keeper->listeners, &keeper->nats->joining);
    pthread_mutex_unlock(&keeper->nats->lock);

    struct lio_nats_listener *listener;
    STAILQ_FOREACH (listener, &keeper->listeners, link) {
        lio_nats_listener_detach(listener);
        listener->left = lio_nats_listener_is_closed(listener);
    }
    remove_listeners_that_left(keeper);
}

void lio_nats_keep(struct lio_nats *nats)
{
    struct keeper keeper = {.nats = nats, .health = {.on_state = tell_state, .context = nats}};
    STAILQ_INIT(&keeper.listeners);
    do {
        lio_nats_session_open(&keeper.session, nats);
        serve_session(&keeper);
        if (lio_nats_session_has_failed(&keeper.session))
            lio_health_set_down(&keeper.health, keeper.session.failure);
        lio_nats_session_close(&keeper.session);
        detach_listeners(&keeper);
    } while (!rest(nats, lio_health_back_off(&keeper.health), &nats->stopping));
    detach_listeners(&keeper);
    nats_ReleaseThreadMemory();
}
