/* The floor rises first, so a reader who finds it below their cursor afterwards has missed nothing.
 */
#include "events/sweep.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/steps.h"
#include "events/store.h"

static step_fn find_expired, raise_floor, remove_events;
static step_fn *const steps[] = {find_expired, raise_floor, remove_events, NULL};

struct operation {
    struct steps steps;
    struct chore *chore;
    struct store *store;
    struct expired_batch expired;
    int64_t floor;
    done_fn *done;
    void *context;
};

static void find_expired(void *context)
{
    struct operation *op = context;
    events_find_expired(op->store, op->chore->node, store_settings(op->store)->events.keep_ms,
                        &op->expired, AWAIT(&op->steps));
}

static void raise_floor(void *context)
{
    struct operation *op = context;
    if (op->expired.last == 0)
        steps_finish(&op->steps);
    else
        events_raise_floor(op->store, op->expired.last,
                           store_settings(op->store)->webhook.url != NULL, &op->floor,
                           AWAIT(&op->steps));
}

static void remove_events(void *context)
{
    struct operation *op = context;
    op->chore->more = op->expired.is_full && op->floor >= op->expired.last;
    events_remove(op->store, op->chore->node, MIN(op->floor, op->expired.last), AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

void sweep_events(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .chore = chore, .store = chore->service->store, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}
