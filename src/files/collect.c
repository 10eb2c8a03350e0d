/* Each step is safe to repeat, and a release stays queued until the last is done. */
#include "files/collect.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/steps.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/ownership.h"
#include "files/store_chunks.h"

static step_fn find_waste, stop_if_none, check_owner, report_owner, tell_holders, remove_bytes,
    note_removed, complete;
static step_fn *const steps[] = {find_waste,   stop_if_none, check_owner,
                                 report_owner, tell_holders, remove_bytes,
                                 note_removed, complete,     NULL};
static step_fn *const watching_steps[] = {check_owner, report_owner, NULL};

static _Atomic bool is_unowned;

struct operation {
    struct steps steps;
    struct chore *chore;
    struct store *store;
    struct depot depot;
    struct releases releases;
    struct ownership ownership;
    done_fn *done;
    void *context;
};

#define FOREACH_RELEASE(op)                              \
    for (struct release *release = (op)->releases.items; \
         release < (op)->releases.items + (op)->releases.count; release++)

static void find_waste(void *context)
{
    struct operation *op = context;
    chunks_collect(op->store, op->chore->node, &op->releases, AWAIT(&op->steps));
}

static void stop_if_none(void *context)
{
    struct operation *op = context;
    op->chore->more = op->releases.has_more;
    if (op->releases.count == 0)
        steps_finish(&op->steps);
}

static void check_owner(void *context)
{
    struct operation *op = context;
    ownership_check(op->store, &op->ownership, AWAIT(&op->steps));
}

/* The releases of a database that does not own the store wait for its claim. */
static void report_owner(void *context)
{
    struct operation *op = context;
    if (op->ownership.is_owner) {
        is_unowned = false;
        return;
    }
    if (!op->ownership.is_pending && !atomic_exchange(&is_unowned, true))
        log_warn("no bytes of files are removed, since " NOT_THE_OWNER, "fix", HOW_TO_CLAIM);
    steps_finish(&op->steps);
}

static void tell_holders(void *context)
{
    struct operation *op = context;
    op->chore->more = true;
    FOREACH_RELEASE(op)
    chunk_release(op->store, release, AWAIT(&op->steps));
}

static bool remove_aside(void *state, struct error *error)
{
    struct operation *op = state;
    crash_point("chunk.released");
    FOREACH_RELEASE(op)
    if (release->chunk.generation != 0 && !depot_remove(&op->depot, &release->chunk, error))
        return false;
    return true;
}

static void remove_bytes(void *context)
{
    struct operation *op = context;
    op->depot = depot_of_store(op->store);
    errand_run(op->chore->service->loop, remove_aside, op, AWAIT(&op->steps));
}

static void note_removed(void *context)
{
    struct operation *op = context;
    FOREACH_RELEASE(op)
    {
        if (release->chunk.generation == 0)
            continue;
        metrics_add(METRIC_CHUNKS_REMOVED, 1);
        chunk_note_removed(op->store, release, AWAIT(&op->steps));
    }
}

static void complete(void *context)
{
    struct operation *op = context;
    FOREACH_RELEASE(op)
    release_complete(op->store, release, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

static void start(struct chore *chore, step_fn *const *list, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .chore = chore, .store = chore->service->store, .done = done, .context = context};
    steps_run(&op->steps, list, end, op);
}

void collect_chunks(struct chore *chore, done_fn *done, void *context)
{
    start(chore, steps, done, context);
}

void watch_ownership(struct chore *chore, done_fn *done, void *context)
{
    start(chore, watching_steps, done, context);
}

void collector_write_metrics(struct buf *out)
{
    metrics_write_gauge(
        out, "file_store_unowned",
        "In a worker, 1 while it removes no bytes because another database may own the store.",
        is_unowned);
}
