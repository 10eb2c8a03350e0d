/* Threads start as they are needed, and then stay. */
#include "files/errand.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/mem.h"

enum {
    THREADS_MAX = 16
};

struct errand {
    struct lio_loop *loop;
    errand_fn *run;
    void *state;
    done_fn *done;
    void *context;
    struct error failure;
    struct lio_task task;
    STAILQ_ENTRY(errand) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, errand) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static size_t thread_count;
static size_t unfinished;

static void end(void *context)
{
    struct errand *errand = context;
    /* The thread posts under the lock, so it is done with the loop before that can be freed. */
    pthread_mutex_lock(&lock);
    unfinished--;
    pthread_mutex_unlock(&lock);
    errand->done(errand->context, error_if_any(&errand->failure));
    free(errand);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        while (STAILQ_EMPTY(&waiting))
            pthread_cond_wait(&has_work, &lock);
        struct errand *errand = STAILQ_FIRST(&waiting);
        STAILQ_REMOVE_HEAD(&waiting, link);
        pthread_mutex_unlock(&lock);
        if (errand->run(errand->state, &errand->failure))
            errand->failure.status = STATUS_OK;
        pthread_mutex_lock(&lock);
        lio_post(errand->loop, &errand->task, end, errand);
    }
    return unused;
}

void errand_run(struct lio_loop *loop, errand_fn *run, void *state, done_fn *done, void *context)
{
    struct errand *errand = mem_new(sizeof *errand);
    *errand = (struct errand){loop, run, state, done, .context = context};
    pthread_t thread;
    pthread_mutex_lock(&lock);
    if (unfinished++ >= thread_count && thread_count < THREADS_MAX &&
        lio_thread_start(&thread, serve, NULL))
        thread_count++;
    if (thread_count > 0) {
        STAILQ_INSERT_TAIL(&waiting, errand, link);
    } else {
        error_format(&errand->failure, STATUS_OVERLOADED, "no thread can be started");
        lio_defer(loop, &errand->task, end, errand);
    }
    pthread_cond_signal(&has_work);
    pthread_mutex_unlock(&lock);
}
