#include "offload.h"

#include <signal.h>
#include <stdlib.h>

#include "mem.h"

struct lio_offload {
    struct lio_loop *loop;
    const struct lio_offload_steps *steps;
    char *text;
    int number;
    void *context;
    void *result;
    struct lio_task task;
    bool finished;
    bool cancelled;
};

/* Decides which comes first for an offload, finishing or cancelling. The later one frees it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void offload_free(struct lio_offload *offload)
{
    free(offload->text);
    free(offload);
}

static void discard(struct lio_offload *offload)
{
    offload->steps->discard(offload->result);
    offload_free(offload);
}

static void deliver(void *context)
{
    struct lio_offload *offload = context;
    offload->steps->done(offload->context, offload->result);
    offload_free(offload);
}

/* Returns false if the offload was cancelled meanwhile. */
static bool run_and_post(struct lio_offload *offload)
{
    offload->result = offload->steps->run(offload->text, offload->number);

    pthread_mutex_lock(&lock);
    bool cancelled = offload->cancelled;
    offload->finished = true;
    if (!cancelled)
        lio_post(offload->loop, &offload->task, deliver, offload);
    pthread_mutex_unlock(&lock);
    return !cancelled;
}

static void *run_errand(void *offload)
{
    if (!run_and_post(offload))
        discard(offload);
    return NULL;
}

struct lio_offload *lio_offload_start(struct lio_loop *loop, const struct lio_offload_steps *steps,
                                      const char *text, int number, void *context)
{
    struct lio_offload *offload = lio_zalloc(sizeof *offload);
    *offload = (struct lio_offload){
        .loop = loop,
        .steps = steps,
        .text = lio_strdup(text),
        .number = number,
        .context = context,
    };
    pthread_t thread;
    if (lio_thread_start(&thread, run_errand, offload))
        pthread_detach(thread);
    else
        run_and_post(offload); /* blocking is better than never connecting */
    return offload;
}

void lio_offload_cancel(struct lio_offload *offload)
{
    if (offload == NULL)
        return;
    pthread_mutex_lock(&lock);
    bool finished = offload->finished;
    offload->cancelled = true;
    pthread_mutex_unlock(&lock);

    if (finished) {
        lio_task_cancel(offload->loop, &offload->task);
        discard(offload);
    }
}

bool lio_thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
