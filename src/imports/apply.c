#include "imports/apply.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/steps.h"
#include "store/cluster/load.h"
#include "store/data/relations.h"

enum {
    FOLLOWERS_AT_ONCE = 4096
};

struct voiding {
    struct store *store;
    done_fn *done;
    void *context;
};

static void on_dropped(void *context, const struct error *error)
{
    struct voiding op = *(struct voiding *)context;
    free(context);
    if (error != NULL)
        cluster_draw_epoch(op.store, op.done, op.context);
    else
        op.done(op.context, NULL);
}

void import_void_timelines(struct store *store, struct timelines *timelines,
                           const struct numbers *users, done_fn *done, void *context)
{
    struct voiding *op = mem_new(sizeof *op);
    *op = (struct voiding){store, done, context};
    struct join *join = join_add(join_new(on_dropped, op));
    for (size_t i = 0; i < users->count; i++)
        timelines_drop(timelines, users->items[i], join_done, join_add(join));
    join_done(join, NULL);
}

struct operation {
    struct steps steps;
    struct store *store;
    struct timelines *timelines;
    const atomic_bool *stopping;
    struct import_tally *tally;
    struct import_tally own_tally;
    bool more;
    done_fn *done;
    void *context;
};

/* One server's batches of one stage. ----------------------------------------------------------- */

static step_fn take_batch, apply_batch, list_followers, void_followers;
static step_fn *const lane_steps[] = {
    take_batch,     apply_batch,
    list_followers, /* these two, for each author in a batch of authors */
    void_followers, NULL,
};

struct lane {
    struct steps steps;
    struct operation *op;
    int node;
    struct import_batch batch;
    struct related_users followers;
};

static void take_batch(void *context)
{
    struct lane *lane = context;
    if (*lane->op->stopping)
        steps_finish(&lane->steps);
    else
        import_next_batch(lane->op->store, lane->node, &lane->batch, AWAIT(&lane->steps));
}

static void apply_batch(void *context)
{
    struct lane *lane = context;
    struct operation *op = lane->op;
    const struct import_batch *batch = &lane->batch;
    if (batch->serial == 0) {
        steps_finish(&lane->steps);
        return;
    }
    op->tally->batches++;
    bool changed_nothing = op->tally->has_follows && op->tally->sides == 0 && !batch->taken_over;
    if (batch->stage <= IMPORT_POSTS)
        import_write_batch(op->store, batch, op->tally, AWAIT(&lane->steps));
    else if (batch->stage == IMPORT_EVERYONE && !changed_nothing)
        cluster_draw_epoch(op->store, AWAIT(&lane->steps));
    else if (!changed_nothing)
        import_void_timelines(op->store, op->timelines, &batch->numbers, AWAIT(&lane->steps));
}

static void list_followers(void *context)
{
    struct lane *lane = context;
    struct numbers *authors = &lane->batch.numbers;
    if (lane->batch.stage != IMPORT_AUTHORS || authors->count == 0) {
        steps_jump(&lane->steps, take_batch);
        return;
    }
    struct list_position from = lane->followers.more ? lane->followers.next : LIST_START;
    numbers_fini(&lane->followers.users);
    relations_list(lane->op->store, authors->items[authors->count - 1], RELATION_FOLLOWED_BY, from,
                   FOLLOWERS_AT_ONCE, &lane->followers, AWAIT(&lane->steps));
}

static void void_followers(void *context)
{
    struct lane *lane = context;
    lane->batch.numbers.count -= !lane->followers.more;
    import_void_timelines(lane->op->store, lane->op->timelines, &lane->followers.users,
                          AWAIT(&lane->steps));
    steps_jump(&lane->steps, list_followers);
}

static void end_lane(void *context, const struct error *error)
{
    struct lane *lane = context;
    steps_resume(&lane->op->steps, error);
    import_batch_fini(&lane->batch);
    numbers_fini(&lane->followers.users);
    free(lane);
}

/* The whole import. ---------------------------------------------------------------------------- */

static step_fn take_over, run_stage, end_if_empty;
static step_fn *const steps[] = {take_over, run_stage, end_if_empty, NULL};

static void take_over(void *context)
{
    struct operation *op = context;
    if (!op->more)
        import_take_over(op->store, false, &op->more, AWAIT(&op->steps));
}

static void run_stage(void *context)
{
    struct operation *op = context;
    if (!op->more || *op->stopping) {
        steps_finish(&op->steps);
        return;
    }
    STORE_FOREACH_NODE (node, op->store) {
        struct lane *lane = mem_new(sizeof *lane);
        *lane = (struct lane){.op = op, .node = node};
        steps_wait(&op->steps);
        steps_run(&lane->steps, lane_steps, end_lane, lane);
    }
}

static void end_if_empty(void *context)
{
    struct operation *op = context;
    import_end(op->store, &op->more, AWAIT(&op->steps));
    steps_jump(&op->steps, run_stage);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

/* Without a tally, the caller has yet to claim the import. */
void import_apply(struct store *store, struct timelines *timelines, const atomic_bool *stopping,
                  struct import_tally *tally, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .store = store,
        .timelines = timelines,
        .stopping = stopping,
        .tally = tally != NULL ? tally : &op->own_tally,
        .more = tally != NULL,
        .done = done,
        .context = context,
    };
    steps_run(&op->steps, steps, end, op);
}
