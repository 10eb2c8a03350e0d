#include "tokens/key_watch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "tokens/key_source.h"

enum {
    /* Between fetches that tokens ask for, however many of those come, and after a failure. */
    FETCH_GAP_US = 5 * 1000 * 1000,
};

struct key_watch {
    const struct settings *settings;
    pthread_t thread;
    _Atomic uint64_t withdrawals;

    pthread_rwlock_t keys_lock;
    struct key_set *keys; /* NULL until a fetch has succeeded */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wanted;
    int64_t due_us; /* it stays in the past until that fetch has ended */
    int64_t may_ask_us;
    uint64_t fetches;
    bool failing;
    bool stopping;
};

static void replace_keys(struct key_watch *watch, struct key_set *keys)
{
    struct key_set *old = watch->keys;
    pthread_rwlock_wrlock(&watch->keys_lock);
    watch->keys = keys;
    pthread_rwlock_unlock(&watch->keys_lock);
    if (old != NULL && !key_set_includes(keys, old))
        watch->withdrawals++;
    key_set_free(old);
}

static bool fetch(struct key_watch *watch)
{
    struct error error;
    struct key_set *keys = key_source_fetch(watch->settings, &error);
    metrics_add(keys != NULL ? METRIC_KEY_FETCHES : METRIC_FAILED_KEY_FETCHES, 1);
    if (keys == NULL && !watch->failing)
        log_warn("cannot fetch the identity provider's keys", "cause", error.detail);
    if (keys != NULL && (watch->failing || watch->keys == NULL))
        log_info("fetched the identity provider's keys", "keys", LOG_NUMBER(key_set_count(keys)));
    if (keys != NULL)
        replace_keys(watch, keys);
    return keys != NULL;
}

static void *run(void *context)
{
    struct key_watch *watch = context;
    int64_t refresh_us = watch->settings->auth.jwks_refresh_ms * 1000;
    pthread_mutex_lock(&watch->lock);
    while (!watch->stopping) {
        if (clock_steady_us() < watch->due_us) {
            struct timespec due = {watch->due_us / 1000000, watch->due_us % 1000000 * 1000};
            pthread_cond_clockwait(&watch->wanted, &watch->lock, CLOCK_MONOTONIC, &due);
            continue;
        }
        pthread_mutex_unlock(&watch->lock);
        bool fetched = fetch(watch);
        pthread_mutex_lock(&watch->lock);
        watch->fetches++;
        watch->failing = !fetched;
        watch->due_us = clock_steady_us() + (fetched ? refresh_us : MIN(refresh_us, FETCH_GAP_US));
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

struct key_watch *key_watch_start(const struct settings *settings)
{
    struct key_watch *watch = mem_new(sizeof *watch);
    *watch = (struct key_watch){
        .settings = settings,
        .keys_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wanted = PTHREAD_COND_INITIALIZER,
    };
    if (pthread_create(&watch->thread, NULL, run, watch) != 0)
        mem_check(NULL);
    return watch;
}

void key_watch_stop(struct key_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    watch->stopping = true;
    pthread_cond_signal(&watch->wanted);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
    key_set_free(watch->keys);
    free(watch);
}

/* `fetches` is how many had ended before the key was missed. */
static bool ask_for_key(struct key_watch *watch, uint64_t fetches, struct error *error)
{
    pthread_mutex_lock(&watch->lock);
    int64_t now_us = clock_steady_us();
    if (now_us >= watch->may_ask_us && !watch->failing) {
        watch->may_ask_us = now_us + FETCH_GAP_US;
        watch->due_us = MIN(watch->due_us, now_us);
        pthread_cond_signal(&watch->wanted);
    }
    if (now_us >= watch->due_us || watch->fetches != fetches)
        error_format(error, STATUS_PENDING, "the identity provider's keys are being fetched");
    else if (watch->failing)
        error_format(error, STATUS_UNAVAILABLE,
                     "the token's key is not known, and auth.jwks_url cannot be read just now");
    else
        error_format(error, STATUS_UNAUTHORIZED, "auth.jwks_url has no key that signed the token");
    pthread_mutex_unlock(&watch->lock);
    return false;
}

bool key_watch_check(struct key_watch *watch, const struct jws *jws, struct error *error)
{
    pthread_mutex_lock(&watch->lock);
    uint64_t fetches = watch->fetches;
    pthread_mutex_unlock(&watch->lock);

    pthread_rwlock_rdlock(&watch->keys_lock);
    enum signature signature = key_set_check(watch->keys, jws);
    pthread_rwlock_unlock(&watch->keys_lock);
    if (signature == SIGNATURE_OF_UNKNOWN_KEY)
        return ask_for_key(watch, fetches, error);
    return signature == SIGNATURE_VALID ||
           error_set(error, STATUS_UNAUTHORIZED,
                     "the token has no valid RS256, ES256 or EdDSA signature by the key it names");
}

uint64_t key_watch_withdrawals(const struct key_watch *watch)
{
    return watch->withdrawals;
}
