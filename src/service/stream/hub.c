#include "service/stream/hub.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "service/stream/choose_sources.h"
#include "service/stream/revisions.h"

enum {
    ROUND_MS = 40,
    BATCHES_MAX = 128, /* under way at once, so that a celebrity's post leaves room for requests */
};

TAILQ_HEAD(subscriptions, subscription);

struct subscription {
    TAILQ_ENTRY(subscription) link;
    TAILQ_ENTRY(subscription) queue_link;
    struct stream_hub *hub;
    const struct event_source *sources[STREAM_SOURCES_MAX];
    void *states[STREAM_SOURCES_MAX];
    size_t source_count;
    size_t next_source; /* round robin */
    struct stream_request request;
    struct requester requester; /* for the sources, whose batch may outlive the subscriber */
    done_fn *on_batch;
    bool wants_more;
    bool queued;
    bool working;
    bool cancelled;
};

struct stream_hub {
    struct service *service;
    int64_t capacity;
    struct subscriptions all;
    struct subscriptions queue;
    struct map user_counts; /* of subscriptions by users' tokens */
    int64_t count;
    size_t batches;
    bool closed;

    struct ring_position position;
    struct stream_time time;
    bool in_round;
    struct stream_time round_time;
    struct change_summary summary;
    struct lio_timer round;
    struct lio_task dispatching;
};

static const struct error stopping = {STATUS_UNAVAILABLE, "this process is stopping"};

struct stream_hub *stream_hub_new(struct service *service, int64_t capacity)
{
    struct stream_hub *hub = mem_new(sizeof *hub);
    hub->service = service;
    hub->capacity = capacity;
    TAILQ_INIT(&hub->all);
    TAILQ_INIT(&hub->queue);
    return hub;
}

void stream_hub_close(struct stream_hub *hub)
{
    hub->closed = true;
    for (struct subscription *each = TAILQ_FIRST(&hub->all), *next; each != NULL; each = next) {
        next = TAILQ_NEXT(each, link);
        each->on_batch(each->request.context, &stopping);
    }
}

void stream_hub_free(struct stream_hub *hub)
{
    struct lio_loop *loop = hub->service->loop;
    while (hub->batches > 0 || hub->in_round)
        lio_loop_turn(loop, 100);
    lio_timer_stop(loop, &hub->round);
    lio_task_cancel(loop, &hub->dispatching);
    map_fini(&hub->user_counts);
    free(hub);
}

/* Scheduling. ---------------------------------------------------------------------------------- */

static void dispatch_work(void *context);

/* Moves `next_source` on to one that has work, if any has. */
static bool find_work(struct subscription *each)
{
    for (size_t tried = 0; tried < each->source_count; tried++) {
        size_t at = (each->next_source + tried) % each->source_count;
        if (each->sources[at]->has_work(each->states[at])) {
            each->next_source = at;
            return true;
        }
    }
    return false;
}

static void enqueue_if_due(struct subscription *each)
{
    if (each->queued || each->working || !each->wants_more || !find_work(each))
        return;
    each->queued = true;
    TAILQ_INSERT_TAIL(&each->hub->queue, each, queue_link);
    lio_defer(each->hub->service->loop, &each->hub->dispatching, dispatch_work, each->hub);
}

static void subscription_free(struct subscription *each)
{
    for (size_t i = 0; i < each->source_count; i++)
        each->sources[i]->close(each->states[i]);
    free(each);
}

static void on_event(void *context, const struct stream_event *event)
{
    struct subscription *each = context;
    each->wants_more = false;
    if (!each->cancelled)
        each->request.on_event(each->request.context, event);
}

static bool has_fallen_silent(void *context)
{
    const struct subscription *each = context;
    return each->cancelled || each->request.has_fallen_silent(each->request.context);
}

static void wake(void *each)
{
    if (!((struct subscription *)each)->cancelled)
        enqueue_if_due(each);
}

static bool has_left(const struct requester *requester)
{
    const struct subscription *each = CONTAINER_OF(requester, struct subscription, requester);
    return each->cancelled || requester_check(each->request.requester) != NULL;
}

static void on_work_done(void *context, const struct error *error)
{
    struct subscription *each = context;
    each->working = false;
    each->hub->batches--;
    lio_defer(each->hub->service->loop, &each->hub->dispatching, dispatch_work, each->hub);
    if (each->cancelled)
        subscription_free(each);
    else if (error != NULL || !each->wants_more)
        each->on_batch(each->request.context, error);
    else
        enqueue_if_due(each);
}

static bool is_suspended(const struct subscription *each)
{
    struct view *view = each->hub->service->process->view;
    return each->request.by_user_token &&
           view_user_state(view, each->request.user.number) == USER_SUSPENDED;
}

static void dispatch_work(void *context)
{
    struct stream_hub *hub = context;
    while (hub->batches < BATCHES_MAX && !TAILQ_EMPTY(&hub->queue)) {
        struct subscription *each = TAILQ_FIRST(&hub->queue);
        TAILQ_REMOVE(&hub->queue, each, queue_link);
        each->queued = false;
        each->working = true;
        hub->batches++;
        size_t at = each->next_source++;
        if (is_suspended(each))
            on_work_done(each, user_suspended());
        else
            each->sources[at]->work(each->states[at], on_work_done, each);
    }
}

static void run_round(void *context);

/* After a failure the changes count as lost, and each stream looks for them by itself. */
static void end_round(void *context, const struct error *error)
{
    struct stream_hub *hub = context;
    hub->in_round = false;
    hub->time = hub->round_time;
    hub->time.horizon = hub->position.horizon;
    hub->time.now_us = clock_steady_us();
    for (struct subscription *each = TAILQ_FIRST(&hub->all); each != NULL;
         each = TAILQ_NEXT(each, link)) {
        for (size_t i = 0; i < each->source_count; i++)
            each->sources[i]->notice(each->states[i], error == NULL ? &hub->summary : NULL);
        enqueue_if_due(each);
    }
    change_summary_fini(&hub->summary);
    if (hub->count > 0)
        lio_timer_start(hub->service->loop, &hub->round, ROUND_MS, run_round, hub);
}

/* The view is read first, so the ring then has every change up to its settled point. */
static void run_round(void *context)
{
    struct stream_hub *hub = context;
    struct process *process = hub->service->process;
    hub->in_round = true;
    struct view_state view = view_read(process->view);
    hub->round_time = (struct stream_time){view.settled, .listeners_lag = view.listeners_lag};
    if (!change_ring_read(process->change_ring, &hub->position, &hub->summary))
        end_round(hub, ERROR(STATUS_OVERLOADED, "the change ring has run over"));
    else if (hub->summary.causes.count > 0)
        summary_add_dependents(hub->service->store, &hub->summary, end_round, hub);
    else
        end_round(hub, NULL);
}

/* Coming and going. ---------------------------------------------------------------------------- */

static bool count_in(struct stream_hub *hub, const struct stream_request *request,
                     struct error *error)
{
    const struct settings *settings = hub->service->process->settings;
    int64_t *count = map_get(&hub->user_counts, request->user.number);
    if (hub->closed)
        return error_set(error, stopping.status, "%s", stopping.detail);
    if (hub->count >= hub->capacity)
        return error_set(error, STATUS_OVERLOADED, "too many streams are open");
    if (request->by_user_token && count != NULL && *count >= settings->limits.user_streams)
        return error_set(error, STATUS_RATE_LIMITED, "a user may have %" PRId64 " streams open",
                         settings->limits.user_streams);
    hub->count++;
    if (!request->by_user_token)
        return true;
    if (count == NULL)
        map_set(&hub->user_counts, request->user.number, count = mem_new(sizeof *count));
    ++*count;
    return true;
}

static void count_out(struct stream_hub *hub, const struct stream_request *request)
{
    int64_t *count = map_get(&hub->user_counts, request->user.number);
    hub->count--;
    if (request->by_user_token && --*count == 0)
        free(map_remove(&hub->user_counts, request->user.number));
}

struct subscription *stream_hub_subscribe(struct stream_hub *hub,
                                          const struct stream_request *request, done_fn *on_batch,
                                          struct error *error)
{
    const struct event_source *sources[STREAM_SOURCES_MAX + 1];
    if (!event_sources_choose(hub->service->process->settings, request, sources, error) ||
        !count_in(hub, request, error))
        return NULL;
    if (hub->count == 1 && !hub->in_round) {
        lio_timer_stop(hub->service->loop, &hub->round);
        hub->position = change_ring_end(hub->service->process->change_ring);
        run_round(hub);
    }
    struct subscription *each = mem_new(sizeof *each);
    *each = (struct subscription){.hub = hub, .request = *request, .on_batch = on_batch};
    each->requester = (struct requester){request->user.number, has_left};
    struct stream_request own = *request;
    own.requester = &each->requester;
    own.on_event = on_event;
    own.has_fallen_silent = has_fallen_silent;
    own.wake = wake;
    own.context = each;
    for (size_t i = 0; sources[i] != NULL; i = ++each->source_count) {
        each->sources[i] = sources[i];
        each->states[i] = sources[i]->open(hub->service, &own, &hub->time);
    }
    TAILQ_INSERT_TAIL(&hub->all, each, link);
    metrics_add(METRIC_STREAMS_OPENED, 1);
    subscription_ask_for_more(each);
    return each;
}

void subscription_ask_for_more(struct subscription *subscription)
{
    subscription->wants_more = true;
    enqueue_if_due(subscription);
}

void subscription_cancel(struct subscription *subscription)
{
    struct stream_hub *hub = subscription->hub;
    metrics_add(METRIC_STREAMS_CLOSED, 1);
    count_out(hub, &subscription->request);
    TAILQ_REMOVE(&hub->all, subscription, link);
    if (subscription->queued)
        TAILQ_REMOVE(&hub->queue, subscription, queue_link);
    subscription->cancelled = true;
    if (!subscription->working)
        subscription_free(subscription);
}
