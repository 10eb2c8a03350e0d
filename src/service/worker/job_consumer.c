#include "service/worker/job_consumer.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "service/worker/fan_out.h"

struct job_taker {
    struct service *service;
    struct lio_nats_consumer *consumer;
    bool busy;
    bool stopping;
    bool failing;
    size_t count;
    struct fan_out_claim claims[FAN_OUT_CLAIMS_MAX];
    struct join claiming;
};

static void take_jobs(void *context);

/* Jobs are acknowledged even after a failure, since their outbox rows remain for the relay. */
static void on_round_done(void *context, const struct error *error)
{
    struct job_taker *taker = context;
    if (error != NULL && !taker->failing)
        log_warn("fan-out failed; the relay will try again", "request",
                 taker->claims[0].request.text, "cause", error->detail);
    taker->failing = error != NULL;
    taker->busy = false;
    take_jobs(taker);
}

static void on_claimed(void *context, const struct error *error)
{
    struct job_taker *taker = context;
    size_t won = 0;
    for (size_t i = 0; i < taker->count; i++)
        if (taker->claims[i].post != 0)
            taker->claims[won++] = taker->claims[i];
    if (won > 0)
        fan_out(taker->service, taker->claims, won, on_round_done, taker);
    else
        on_round_done(taker, error);
}

static void claim(struct job_taker *taker, const struct job *job)
{
    /* Anyone with access to NATS can send a job, so its server is checked. */
    struct store *store = taker->service->store;
    if (!outbox_can_hold(store, job->post))
        return;
    struct fan_out_claim *claim = &taker->claims[taker->count++];
    *claim = (struct fan_out_claim){0};
    outbox_claim(store, job->post, job->turn, claim, join_done, join_add(&taker->claiming));
}

static void take_jobs(void *context)
{
    struct job_taker *taker = context;
    while (!taker->busy) {
        lio_nats_ack_taken(taker->consumer);
        struct job jobs[FAN_OUT_CLAIMS_MAX];
        size_t count = taker->stopping ? 0 : bus_take_jobs(taker->consumer, jobs, ARRAY_SIZE(jobs));
        if (count == 0)
            return;
        taker->count = 0;
        join_init(&taker->claiming, on_claimed, taker);
        for (size_t i = 0; i < count; i++)
            claim(taker, &jobs[i]);
        taker->busy = taker->count > 0;
    }
}

struct job_taker *job_taker_start(struct service *service, enum job_queue queue)
{
    struct job_taker *taker = mem_new(sizeof *taker);
    taker->service = service;
    taker->consumer = bus_consume(service->process->bus, service->loop, queue, take_jobs, taker);
    return taker;
}

void job_taker_stop(struct job_taker *taker)
{
    taker->stopping = true;
    while (taker->busy)
        lio_loop_turn(taker->service->loop, 100);
    lio_nats_consumer_free(taker->consumer);
    free(taker);
}
