/*
 * NATS: fan-out jobs for the workers, and hints that there is something new to tick for. Both only
 * save time. The relay finds a lost job in the outbox, and the next tick makes up for a lost hint.
 */
#pragma once

#include <loopio/nats.h>

#include "base/buf.h"
#include "base/settings.h"
#include "base/shedder.h"
#include "bus/job.h"

/* One for the process. These calls are safe on any thread. */
struct bus;

/* NULL if [nats] is not valid. It connects in the background. */
struct bus *bus_new(const struct settings *settings, const _Atomic int64_t *namespace,
                    struct error *error);
void bus_free(struct bus *bus);
bool bus_is_connected(const struct bus *bus);

/* Sets `error` to why it was last not connected, and gives false. */
bool bus_explain(struct bus *bus, struct error *error);

/* Makes every process tick now. A sender's hints, which are about posts, reach only the APIs. */
void bus_hint(struct bus *bus);
struct lio_nats_listener *bus_listen_for_hints(struct bus *bus, struct lio_loop *loop, bool is_api,
                                               lio_fn *on_hint, void *context);

/* For a part's own hints, which have content. They reach those who listen now, or nobody. */
void bus_signal(struct bus *bus, const struct buf *signals);
struct lio_nats_listener *bus_listen_for_signals(struct bus *bus, struct lio_loop *loop,
                                                 lio_fn *on_ready, void *context);

/* Large fan-outs have a queue of their own, so that a small one never waits behind them. */
enum job_queue {
    JOBS_SMALL,
    JOBS_LARGE,
    JOB_QUEUES,
};

/* One for each thread. It gathers what is said close together into a few messages. */
struct bus_sender;

/* While `shedder` is flooded, jobs gather for longer. It must outlive the sender. */
struct bus_sender *bus_sender_new(struct bus *bus, struct lio_loop *loop,
                                  const struct shedder *shedder);
void bus_sender_free(struct bus_sender *sender);
void bus_send_job(struct bus_sender *sender, enum job_queue queue, const struct job *job);
void bus_send_hint(struct bus_sender *sender);

/* Sends what has gathered at the end of this turn of the loop. */
void bus_send_soon(struct bus_sender *sender);

struct lio_nats_consumer *bus_consume(struct bus *bus, struct lio_loop *loop, enum job_queue queue,
                                      lio_fn *on_ready, void *context);

/* Takes up to `max` of the jobs that have arrived; `max` is at least JOBS_PER_MESSAGE. */
size_t bus_take_jobs(struct lio_nats_consumer *consumer, struct job *jobs, size_t max);
