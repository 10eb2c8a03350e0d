#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loopio/nats.h"
#include "mem.h"
#include "nats_session.h"
#include "offload.h"

enum {
    STOP_WAIT_S = 1,
};

struct lio_nats_envelope *lio_nats_envelope_new(const char *subject, const void *data, size_t size)
{
    size_t subject_size = strlen(subject) + 1;
    struct lio_nats_envelope *envelope = lio_zalloc(sizeof *envelope + size + subject_size);
    if (size > 0)
        memcpy(envelope->bytes, data, size);
    envelope->message = (struct lio_nats_message){envelope->bytes, size};
    envelope->subject = memcpy(envelope->bytes + size, subject, subject_size);
    return envelope;
}

void lio_nats_envelopes_clear(struct lio_nats_envelopes *envelopes)
{
    for (struct lio_nats_envelope *envelope; (envelope = STAILQ_FIRST(envelopes)) != NULL;) {
        STAILQ_REMOVE_HEAD(envelopes, link);
        free(envelope);
    }
}

void lio_nats_wake_keeper(struct lio_nats *nats)
{
    if (!nats->has_work || nats->stopping)
        pthread_cond_signal(&nats->wakeup);
    nats->has_work = true;
}

static void destroy(struct lio_nats *nats)
{
    lio_nats_envelopes_clear(&nats->unsent);
    natsOptions_Destroy(nats->connect_options);
    pthread_cond_destroy(&nats->wakeup);
    pthread_mutex_destroy(&nats->lock);
    pthread_mutex_destroy(&nats->telling);
    free(nats->stream);
    free(nats->stream_subjects);
    free(nats);
}

/* The owner and the keeper each call this once. */
static void release(struct lio_nats *nats)
{
    pthread_mutex_lock(&nats->lock);
    bool last = nats->released;
    nats->released = true;
    pthread_mutex_unlock(&nats->lock);
    if (last)
        destroy(nats);
}

static void *run_keeper(void *nats)
{
    lio_nats_keep(nats);
    release(nats);
    return NULL;
}

/* White space would end the word early in NATS's protocol. */
static bool is_word(const char *text)
{
    return text != NULL && *text != '\0' && strpbrk(text, " \t\r\n") == NULL;
}

static const char *check_stream(const struct lio_nats_options *options)
{
    if (!is_word(options->stream) || strpbrk(options->stream, ".*>/\\") != NULL)
        return "the stream needs a name without spaces or any of . * > / \\";
    if (!is_word(options->stream_subjects))
        return "the stream needs a subject without spaces";
    return NULL;
}

static void init_locks(struct lio_nats *nats)
{
    pthread_mutex_init(&nats->telling, NULL);
    pthread_mutex_init(&nats->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&nats->wakeup, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct lio_nats *lio_nats_new(const struct lio_nats_options *options, const char **cause)
{
    if ((*cause = check_stream(options)) != NULL)
        return NULL;
    struct lio_nats *nats = lio_zalloc(sizeof *nats);
    nats->connect_options = lio_nats_connect_options(options, cause);
    nats->stream = lio_strdup(options->stream);
    nats->stream_subjects = lio_strdup(options->stream_subjects);
    nats->stream_max_bytes = options->stream_max_bytes;
    nats->stream_replicas = options->stream_replicas > 1 ? options->stream_replicas : 1;
    nats->max_unsent_bytes = options->max_unsent_bytes;
    nats->on_state = options->on_state;
    nats->context = options->context;
    STAILQ_INIT(&nats->joining);
    STAILQ_INIT(&nats->unsent);
    init_locks(nats);

    if (*cause == NULL && !lio_thread_start(&nats->keeper, run_keeper, nats))
        *cause = "no thread can be started";
    if (*cause == NULL)
        return nats;
    destroy(nats);
    return NULL;
}

void lio_nats_free(struct lio_nats *nats)
{
    pthread_mutex_lock(&nats->telling);
    nats->on_state = NULL;
    pthread_mutex_unlock(&nats->telling);

    pthread_mutex_lock(&nats->lock);
    nats->stopping = true;
    lio_nats_wake_keeper(nats);
    pthread_mutex_unlock(&nats->lock);

    /* A keeper that is held up by a silent server finishes alone. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_WAIT_S;
    if (pthread_timedjoin_np(nats->keeper, NULL, &deadline) != 0)
        pthread_detach(nats->keeper);
    release(nats);
}

bool lio_nats_publish(struct lio_nats *nats, const char *subject, const void *data, size_t size)
{
    if (!is_word(subject) || size > nats->max_unsent_bytes || size > INT_MAX)
        return false;
    struct lio_nats_envelope *envelope = lio_nats_envelope_new(subject, data, size);
    size_t bytes = strlen(subject) + size;

    pthread_mutex_lock(&nats->lock);
    bool fits = nats->unsent_bytes + bytes <= nats->max_unsent_bytes;
    if (fits) {
        STAILQ_INSERT_TAIL(&nats->unsent, envelope, link);
        nats->unsent_bytes += bytes;
        lio_nats_wake_keeper(nats);
    }
    pthread_mutex_unlock(&nats->lock);

    if (!fits)
        free(envelope);
    return fits;
}

bool lio_nats_is_connected(const struct lio_nats *nats)
{
    return nats->connected;
}
