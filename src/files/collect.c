/* Each step is safe to repeat, and a release stays queued until the last is done. */
#include "files/collect.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/steps.h"
#include "files/errand.h"
#include "files/store_chunks.h"
#include "files/upload.h"

static step_fn find_waste, tell_holders, remove_bytes, note_removed, complete;
static step_fn *const steps[] = {find_waste,   tell_holders, remove_bytes,
                                 note_removed, complete,     NULL};

struct operation {
    struct steps steps;
    struct chore *chore;
    struct store *store;
    struct depot depot;
    struct releases releases;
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

static void tell_holders(void *context)
{
    struct operation *op = context;
    op->chore->more = op->releases.has_more;
    if (op->releases.count == 0)
        steps_finish(&op->steps);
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

void collect_chunks(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .chore = chore, .store = chore->service->store, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}
