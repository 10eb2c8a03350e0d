#include "service/worker/chore.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/part.h"

enum {
    USUAL_PAUSE_MS = 1000
};

/* A list. */
struct chores {
    struct chores *next;
    struct chore chore;
    const struct chore_kind *kind;
    int64_t pause_ms;
    struct lio_timer timer;
    bool busy;
    bool stopping;
    bool failing;
};

static void begin(void *context);

static void begin_after(struct chores *each, int64_t pause_ms)
{
    lio_timer_start(each->chore.service->loop, &each->timer, (uint64_t)pause_ms, begin, each);
}

static void end(void *context, const struct error *error)
{
    struct chores *each = context;
    if (error != NULL && error->status != STATUS_MOVED && !each->failing)
        log_warn("background work failed, and will go on later", "work", each->kind->name, "cause",
                 error->detail);
    each->failing = error != NULL;
    each->busy = false;
    begin_after(each, each->chore.more && error == NULL ? 0 : each->pause_ms);
}

static void begin(void *context)
{
    struct chores *each = context;
    if (each->stopping)
        return;
    each->busy = true;
    each->chore.more = false;
    each->kind->run(&each->chore, end, each);
}

struct chores *chores_start(struct service *service, int node)
{
    struct chores *first = NULL;
    PARTS_FOREACH_ROW (struct chore_kind, kind, chores) {
        int64_t pause_ms =
            kind->pause_ms != NULL ? kind->pause_ms(service->process->settings) : USUAL_PAUSE_MS;
        if (pause_ms == 0 || (kind->is_for_home && node != STORE_HOME))
            continue;
        struct chores *each = mem_new(sizeof *each);
        *each = (struct chores){first, {service, .node = node}, kind, .pause_ms = pause_ms};
        begin_after(each, MIN(pause_ms, USUAL_PAUSE_MS));
        first = each;
    }
    return first;
}

void chores_stop(struct chores *chores)
{
    for (struct chores *each = chores; each != NULL; each = each->next)
        each->stopping = true;
    for (struct chores *each = chores, *next; each != NULL; each = next) {
        struct lio_loop *loop = each->chore.service->loop;
        next = each->next;
        while (each->busy)
            lio_loop_turn(loop, 100);
        lio_timer_stop(loop, &each->timer);
        if (each->chore.state != NULL)
            each->kind->free_state(each->chore.state);
        free(each);
    }
}
