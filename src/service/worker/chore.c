#include "service/worker/chore.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "imports/apply.h"
#include "store/data/orphans.h"
#include "store/data/users.h"

enum {
    INTERVAL_MS = 1000
};

struct chore {
    struct service *service;
    int node;
    const char *name;
    chore_fn *run;
    struct lio_timer timer;
    bool more;
    bool busy;
    bool stopping;
    bool failing;
};

void recount_users(struct service *service, int node, bool *more, done_fn *done, void *context)
{
    users_advance_recounts(service->store, node, more, done, context);
}

void recount_reposts(struct service *service, int node, bool *more, done_fn *done, void *context)
{
    orphans_check(service->store, node, more, done, context);
}

void resume_import(struct service *service, int node, bool *more, done_fn *done, void *context)
{
    (void)node;
    *more = false;
    import_resume(service->store, service->timelines, &service->process->stopping, done, context);
}

static void begin(void *context);

static void end(void *context, const struct error *error)
{
    struct chore *chore = context;
    if (error != NULL && error->status != STATUS_MOVED && !chore->failing)
        log_warn("background work failed, and will go on later", "work", chore->name, "cause",
                 error->detail);
    chore->failing = error != NULL;
    chore->busy = false;
    lio_timer_start(chore->service->loop, &chore->timer,
                    chore->more && error == NULL ? 0 : INTERVAL_MS, begin, chore);
}

static void begin(void *context)
{
    struct chore *chore = context;
    if (chore->stopping)
        return;
    chore->busy = true;
    chore->run(chore->service, chore->node, &chore->more, end, chore);
}

struct chore *chore_start(struct service *service, int node, const char *name, chore_fn *run)
{
    struct chore *chore = mem_new(sizeof *chore);
    *chore = (struct chore){.service = service, .node = node, .name = name, .run = run};
    lio_timer_start(service->loop, &chore->timer, INTERVAL_MS, begin, chore);
    return chore;
}

void chore_stop(struct chore *chore)
{
    if (chore == NULL)
        return;
    struct lio_loop *loop = chore->service->loop;
    chore->stopping = true;
    while (chore->busy)
        lio_loop_turn(loop, 100);
    lio_timer_stop(loop, &chore->timer);
    free(chore);
}
