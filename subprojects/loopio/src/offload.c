#include "offload.h"

#include <signal.h>
#include <stdlib.h>

#include "mem.h"

struct lio_errand {
    struct lio_loop *loop;
    const struct lio_errand_steps *steps;
    char *text;
    int number;
    void *context;
    void *result;
    struct lio_task task;
    bool finished;
    bool cancelled;
};

/* Decides which comes first for an errand, finishing or cancelling. The later one frees it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void errand_free(struct lio_errand *errand)
{
    free(errand->text);
    free(errand);
}

static void discard(struct lio_errand *errand)
{
    errand->steps->discard(errand->result);
    errand_free(errand);
}

static void deliver(void *context)
{
    struct lio_errand *errand = context;
    errand->steps->done(errand->context, errand->result);
    errand_free(errand);
}

/* Returns false if the errand was cancelled meanwhile. */
static bool run_and_post(struct lio_errand *errand)
{
    errand->result = errand->steps->run(errand->text, errand->number);

    pthread_mutex_lock(&lock);
    bool cancelled = errand->cancelled;
    errand->finished = true;
    if (!cancelled)
        lio_post(errand->loop, &errand->task, deliver, errand);
    pthread_mutex_unlock(&lock);
    return !cancelled;
}

static void *run_errand(void *errand)
{
    if (!run_and_post(errand))
        discard(errand);
    return NULL;
}

struct lio_errand *lio_errand_start(struct lio_loop *loop, const struct lio_errand_steps *steps,
                                    const char *text, int number, void *context)
{
    struct lio_errand *errand = lio_zalloc(sizeof *errand);
    *errand = (struct lio_errand){
        .loop = loop,
        .steps = steps,
        .text = lio_strdup(text),
        .number = number,
        .context = context,
    };
    pthread_t thread;
    if (lio_thread_start(&thread, run_errand, errand))
        pthread_detach(thread);
    else
        run_and_post(errand); /* blocking is better than never connecting */
    return errand;
}

void lio_errand_cancel(struct lio_errand *errand)
{
    if (errand == NULL)
        return;
    pthread_mutex_lock(&lock);
    bool finished = errand->finished;
    errand->cancelled = true;
    pthread_mutex_unlock(&lock);

    if (finished) {
        lio_task_cancel(errand->loop, &errand->task);
        discard(errand);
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
