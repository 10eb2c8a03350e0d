#include "service/worker/job_consumer.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "feed/pace.h"
#include "service/worker/fan_out.h"

/* In a burst, a round waits while more jobs keep coming, since they share reads and writes. */
enum {
    BURST_LARGE_JOBS = 16,
    BURST_SMALL_JOBS = JOBS_PER_MESSAGE,
    BURST_WAIT_MS = BUSY_SEND_GAP_MS + 5,
    BURST_WAITS_MAX = 3,
};

struct job_consumer {
    struct service *service;
    enum job_queue queue;
    struct lio_nats_consumer *nats;
    bool busy;
    bool stopping;
    bool failing;

    int waits;
    struct lio_timer wait;
    size_t job_count;
    struct job jobs[FAN_OUT_CLAIMS_MAX];

    size_t count;
    struct fan_out_claim claims[FAN_OUT_CLAIMS_MAX];
    struct join claiming;
};

static void take_jobs(void *context);

/* Jobs are acknowledged even after a failure, since their outbox rows remain for the relay. */
static void on_round_done(void *context, const struct error *error)
{
    struct job_consumer *consumer = context;
    if (error != NULL && !consumer->failing)
        log_warn("fan-out failed; the relay will try again", "request",
                 consumer->claims[0].request.text, "cause", error->detail);
    consumer->failing = error != NULL;
    consumer->busy = false;
    take_jobs(consumer);
}

static void on_claimed(void *context, const struct error *error)
{
    struct job_consumer *consumer = context;
    size_t won = 0;
    for (size_t i = 0; i < consumer->count; i++)
        if (consumer->claims[i].post != 0)
            consumer->claims[won++] = consumer->claims[i];
    if (won > 0)
        fan_out(consumer->service, consumer->claims, won, on_round_done, consumer);
    else
        on_round_done(consumer, error);
}

static void claim(struct job_consumer *consumer, const struct job *job)
{
    /* Anyone with access to NATS can send a job, so its server is checked. */
    struct store *store = consumer->service->store;
    if (!outbox_can_hold(store, job->post))
        return;
    struct fan_out_claim *claim = &consumer->claims[consumer->count++];
    *claim = (struct fan_out_claim){0};
    if (job_needs_claim(job, process_time_ms(consumer->service->process)))
        outbox_claim(store, job->post, job->lease, claim, join_done, join_add(&consumer->claiming));
    else
        *claim =
            (struct fan_out_claim){job->post, job->lease, job->author, LIST_START, job->request};
}

static void start_round(struct job_consumer *consumer)
{
    consumer->count = 0;
    join_init(&consumer->claiming, on_claimed, consumer);
    for (size_t i = 0; i < consumer->job_count; i++)
        claim(consumer, &consumer->jobs[i]);
    consumer->job_count = 0;
    consumer->waits = 0;
    consumer->busy = consumer->count > 0;
    if (consumer->busy && consumer->claiming.waiting == 0)
        on_claimed(consumer, NULL);
}

static void on_waited(void *context)
{
    struct job_consumer *consumer = context;
    consumer->busy = false;
    take_jobs(consumer);
}

static void take_jobs(void *context)
{
    struct job_consumer *consumer = context;
    while (!consumer->busy) {
        if (consumer->job_count == 0)
            lio_nats_ack_taken(consumer->nats);
        size_t room = consumer->stopping ? 0 : FAN_OUT_CLAIMS_MAX - consumer->job_count;
        size_t taken = bus_take_jobs(consumer->nats, consumer->jobs + consumer->job_count, room);
        consumer->job_count += taken;
        if (consumer->job_count == 0)
            return;
        bool is_burst = consumer->job_count >=
                        (consumer->queue == JOBS_LARGE ? BURST_LARGE_JOBS : BURST_SMALL_JOBS);
        bool is_growing = taken > 0 && room - taken >= JOBS_PER_MESSAGE;
        consumer->busy = is_burst && is_growing && consumer->waits++ < BURST_WAITS_MAX;
        if (consumer->busy)
            lio_timer_start(consumer->service->loop, &consumer->wait, BURST_WAIT_MS, on_waited,
                            consumer);
        else
            start_round(consumer);
    }
}

struct job_consumer *job_consumer_start(struct service *service, enum job_queue queue)
{
    struct job_consumer *consumer = mem_new(sizeof *consumer);
    consumer->service = service;
    consumer->queue = queue;
    consumer->nats = bus_consume(service->process->bus, service->loop, queue, take_jobs, consumer);
    return consumer;
}

void job_consumer_stop(struct job_consumer *consumer)
{
    consumer->stopping = true;
    while (consumer->busy)
        lio_loop_turn(consumer->service->loop, 100);
    lio_nats_consumer_free(consumer->nats);
    free(consumer);
}
