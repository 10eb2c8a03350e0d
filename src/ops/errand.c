#include "ops/errand.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/mem.h"

enum {
    ERRANDS_MAX = 6
};

static atomic_int errands_running;

struct running {
    struct errand errand;
    pthread_t thread;
    struct lio_task ended;
    json_t *result;
    struct error error;
};

static void ignore_progress(const char *format, ...)
{
    (void)format;
}

static void on_ended(void *context)
{
    struct running *running = context;
    pthread_join(running->thread, NULL);
    errands_running--;
    running->errand.done(running->errand.context, running->result,
                         running->result == NULL ? &running->error : NULL);
    free(running);
}

static void *run(void *context)
{
    struct running *running = context;
    struct ops ops;
    ops_init(&ops, running->errand.settings, ignore_progress);
    if (ops_load_cluster(&ops, &running->error))
        running->result = running->errand.run(&ops, running->errand.request, &running->error);
    ops_fini(&ops);
    lio_post(running->errand.loop, &running->ended, on_ended, running);
    return NULL;
}

bool errand_start(const struct errand *errand, struct error *error)
{
    struct running *running = mem_new(sizeof *running);
    running->errand = *errand;
    if (errands_running++ < ERRANDS_MAX &&
        pthread_create(&running->thread, NULL, run, running) == 0)
        return true;
    errands_running--;
    free(running);
    return error_set(error, STATUS_OVERLOADED, "the console is busy with earlier requests");
}
