#include "bus/bus.h"

#include <inttypes.h>
#include <loopio/throttle.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "feed/pace.h"

enum {
    STREAM_MAX_BYTES = 32 << 20, /* the relay makes up for older jobs */
    MAX_UNSENT_BYTES = 4 << 20,
    WINDOW = 256, /* messages that one consumer holds */
};

static const char *const queue_names[JOB_QUEUES] = {"small", "large"};

struct bus {
    struct lio_nats *nats;
    struct buf hint_for_all;
    struct buf hint_for_apis;
    struct buf any_hint;
    struct buf signal;
    const char *stream;
    const _Atomic int64_t *namespace;
    pthread_mutex_t lock; /* for `trouble` */
    struct error trouble;
};

struct queue_name {
    char subject[128];
    size_t consumer_at; /* its last word is the name of its consumer */
};

struct bus_sender {
    struct bus *bus;
    const struct shedder *shedder;
    struct lio_throttle flushing;
    struct lio_throttle hurrying; /* ends that wait early, once enough jobs have gathered */
    struct buf jobs[JOB_QUEUES];
    bool hint;
};

static void on_state(void *context, const char *cause)
{
    struct bus *bus = context;
    if (cause == NULL) {
        log_info("connected to NATS");
        return;
    }
    log_warn("cannot reach NATS", "cause", cause);
    pthread_mutex_lock(&bus->lock);
    error_format(&bus->trouble, STATUS_UNAVAILABLE, "NATS: no connection: %s", cause);
    pthread_mutex_unlock(&bus->lock);
}

struct bus *bus_new(const struct settings *settings, const _Atomic int64_t *namespace,
                    struct error *error)
{
    struct bus *bus = mem_new(sizeof *bus);
    pthread_mutex_init(&bus->lock, NULL);
    error_format(&bus->trouble, STATUS_UNAVAILABLE, "NATS: no connection");
    struct buf subjects = {0};
    buf_printf(&subjects, "%s.jobs.*", settings->nats.stream);
    struct lio_nats_options options = {
        .url = settings->nats.url,
        .name = "feedd",
        .credentials = settings->nats.credentials,
        .nkey = settings->nats.nkey,
        .nkey_seed = settings->nats.nkey_seed,
        .tls_ca = settings->nats.tls_ca,
        .tls_certificate = settings->nats.tls_certificate,
        .tls_key = settings->nats.tls_key,
        .stream_replicas = (int)settings->nats.replicas,
        .stream = settings->nats.stream,
        .stream_subjects = subjects.data,
        .stream_max_bytes = STREAM_MAX_BYTES,
        .max_unsent_bytes = MAX_UNSENT_BYTES,
        .on_state = on_state,
        .context = bus,
    };
    const char *cause;
    bus->nats = lio_nats_new(&options, &cause);
    buf_fini(&subjects);
    if (bus->nats == NULL) {
        error_format(error, STATUS_INVALID, "the settings of [nats]: %s", cause);
        free(bus);
        return NULL;
    }

    buf_printf(&bus->hint_for_all, "%s.hint.all", settings->nats.stream);
    buf_printf(&bus->hint_for_apis, "%s.hint.apis", settings->nats.stream);
    buf_printf(&bus->any_hint, "%s.hint.*", settings->nats.stream);
    buf_printf(&bus->signal, "%s.signal", settings->nats.stream);
    bus->stream = settings->nats.stream;
    bus->namespace = namespace;
    return bus;
}

void bus_free(struct bus *bus)
{
    lio_nats_free(bus->nats);
    buf_fini(&bus->hint_for_all);
    buf_fini(&bus->hint_for_apis);
    buf_fini(&bus->any_hint);
    buf_fini(&bus->signal);
    free(bus);
}

bool bus_is_connected(const struct bus *bus)
{
    return lio_nats_is_connected(bus->nats);
}

bool bus_explain(struct bus *bus, struct error *error)
{
    pthread_mutex_lock(&bus->lock);
    *error = bus->trouble;
    pthread_mutex_unlock(&bus->lock);
    return false;
}

void bus_hint(struct bus *bus)
{
    lio_nats_publish(bus->nats, bus->hint_for_all.data, "", 0);
}

struct lio_nats_listener *bus_listen_for_hints(struct bus *bus, struct lio_loop *loop, bool is_api,
                                               lio_fn *on_hint, void *context)
{
    const struct buf *subject = is_api ? &bus->any_hint : &bus->hint_for_all;
    return lio_nats_listen(bus->nats, loop, subject->data, on_hint, context);
}

void bus_signal(struct bus *bus, const struct buf *signals)
{
    lio_nats_publish(bus->nats, bus->signal.data, signals->data, signals->size);
}

struct lio_nats_listener *bus_listen_for_signals(struct bus *bus, struct lio_loop *loop,
                                                 lio_fn *on_ready, void *context)
{
    return lio_nats_receive(bus->nats, loop, bus->signal.data, on_ready, context);
}

static struct queue_name name_queue(const struct bus *bus, int queue)
{
    struct queue_name name = {.consumer_at = strlen(bus->stream) + strlen(".jobs.")};
    snprintf(name.subject, sizeof name.subject, "%s.jobs.%08" PRIx32 "-%s", bus->stream,
             (uint32_t)*bus->namespace, queue_names[queue]);
    return name;
}

static void flush_jobs(struct bus_sender *sender, int queue)
{
    struct buf *jobs = &sender->jobs[queue];
    if (jobs->size > 0)
        lio_nats_publish(sender->bus->nats, name_queue(sender->bus, queue).subject, jobs->data,
                         jobs->size);
    jobs->size = 0;
}

static void flush(void *context)
{
    struct bus_sender *sender = context;
    lio_throttle_stop(&sender->hurrying);
    for (int queue = 0; queue < JOB_QUEUES; queue++)
        flush_jobs(sender, queue);
    if (sender->hint)
        lio_nats_publish(sender->bus->nats, sender->bus->hint_for_apis.data, "", 0);
    sender->hint = false;
}

static void hurry(void *sender)
{
    bus_send_soon(sender);
}

struct bus_sender *bus_sender_new(struct bus *bus, struct lio_loop *loop,
                                  const struct shedder *shedder)
{
    struct bus_sender *sender = mem_new(sizeof *sender);
    sender->bus = bus;
    sender->shedder = shedder;
    sender->flushing =
        (struct lio_throttle){.loop = loop, .gap_ms = SEND_GAP_MS, .run = flush, .context = sender};
    sender->hurrying = (struct lio_throttle){
        .loop = loop, .gap_ms = BUSY_SEND_GAP_MS, .run = hurry, .context = sender};
    return sender;
}

void bus_sender_free(struct bus_sender *sender)
{
    lio_throttle_stop(&sender->flushing);
    flush(sender);
    for (int queue = 0; queue < JOB_QUEUES; queue++)
        buf_fini(&sender->jobs[queue]);
    free(sender);
}

void bus_send_job(struct bus_sender *sender, enum job_queue queue, const struct job *job)
{
    job_encode(&sender->jobs[queue], job);
    if (sender->jobs[queue].size == (size_t)JOBS_WORTH_A_MESSAGE * JOB_SIZE &&
        !shedder_is_flooded(sender->shedder, clock_steady_us()))
        lio_throttle_ask(&sender->hurrying);
    if (sender->jobs[queue].size == (size_t)JOBS_PER_MESSAGE * JOB_SIZE)
        flush_jobs(sender, (int)queue);
    lio_throttle_ask(&sender->flushing);
}

void bus_send_soon(struct bus_sender *sender)
{
    lio_throttle_hurry(&sender->flushing);
}

void bus_send_hint(struct bus_sender *sender)
{
    sender->hint = true;
    lio_throttle_ask(&sender->flushing);
}

struct lio_nats_consumer *bus_consume(struct bus *bus, struct lio_loop *loop, enum job_queue queue,
                                      lio_fn *on_ready, void *context)
{
    struct queue_name name = name_queue(bus, (int)queue);
    struct lio_nats_consumer_options options = {
        .name = name.subject + name.consumer_at,
        .subject = name.subject,
        .window = WINDOW,
        .on_ready = on_ready,
        .context = context,
    };
    return lio_nats_consume(bus->nats, loop, &options);
}

size_t bus_take_jobs(struct lio_nats_consumer *consumer, struct job *jobs, size_t max)
{
    size_t count = 0;
    const struct lio_nats_message *message;
    while (count + JOBS_PER_MESSAGE <= max && (message = lio_nats_take(consumer)) != NULL)
        count += jobs_decode(jobs + count, message->data, message->size);
    return count;
}
