#include "service/write/core_jobs.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/steps.h"
#include "store/data/bodies.h"
#include "store/data/posts.h"
#include "store/data/reactions.h"

static step_fn write_body, deliver_to_author;
static step_fn *const post_steps[] = {write_body, deliver_to_author, NULL};

/* Timelines keep a deleted post's id, and readers drop it. */
static step_fn write_tombstone, invalidate_post;
static step_fn *const deletion_steps[] = {write_tombstone, invalidate_post, NULL};

static step_fn detach_body;
static step_fn *const detachment_steps[] = {detach_body, invalidate_post, NULL};

/* A block may end the other user's follow, so that is mirrored back, and their timeline goes too.
 */
static step_fn mirror, mirror_back, drop_timelines;
static step_fn *const relation_steps[] = {mirror, mirror_back, drop_timelines, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct outbox_work *work;
    struct relation_side other_side;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

static void run(struct service *service, struct outbox_work *work, done_fn *done, void *context)
{
    static step_fn *const *const steps[] = {
        [OUTBOX_POST] = post_steps,
        [OUTBOX_DELETION] = deletion_steps,
        [OUTBOX_RELATION] = relation_steps,
        [OUTBOX_DETACHMENT] = detachment_steps,
    };
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service, .work = work, .done = done, .context = context};
    steps_run(&op->steps, steps[work->entry.kind], end, op);
}

static void copy_hiding(struct service *service, struct outbox_work *work, done_fn *done,
                        void *context)
{
    const struct outbox_entry *entry = &work->entry;
    posts_copy_hiding(service->store, entry->actor.number, entry->subject,
                      entry->kind == OUTBOX_HIDING, entry->id, done, context);
}

static void move_reactions(struct service *service, struct outbox_work *work, done_fn *done,
                           void *context)
{
    reactions_move_to_originals(service->store, work->entry.content.data, done, context);
}

static void drop_timeline(struct service *service, struct outbox_work *work, done_fn *done,
                          void *context)
{
    work->only_redis_left = true;
    timelines_drop(service->timelines, work->entry.actor.number, done, context);
}

const struct outbox_job core_jobs[] = {
    {"post", OUTBOX_POST, run},
    {"deletion", OUTBOX_DELETION, run},
    {"relation", OUTBOX_RELATION, run},
    {"hiding", OUTBOX_HIDING, copy_hiding},
    {"showing", OUTBOX_SHOWING, copy_hiding},
    {"reactions to reposts", OUTBOX_REPOSTS, move_reactions},
    {"entry", OUTBOX_ENTRY, drop_timeline},
    {"detachment", OUTBOX_DETACHMENT, run},
    {0},
};

/* A post. -------------------------------------------------------------------------------------- */

/* A post's commit has its body. Only a row from before schema version 18 names its author, and
 * brings one. */
static void write_body(void *context)
{
    struct operation *op = context;
    struct outbox_entry *entry = &op->work->entry;
    struct post post = post_as_published(entry->id, &entry->actor, &entry->content);
    if (entry->actor.name[0] != '\0')
        bodies_write(op->service->store, &post, AWAIT(&op->steps));
}

static void deliver_to_author(void *context)
{
    struct operation *op = context;
    const struct outbox_entry *entry = &op->work->entry;
    int64_t cap = view_read(op->service->process->view).live.timeline_cap;
    op->work->only_redis_left = true;
    timelines_deliver_own(op->service->timelines, entry->actor.number, entry->id, cap,
                          AWAIT(&op->steps));
}

/* A deletion, or a detachment. ----------------------------------------------------------------- */

static void write_tombstone(void *context)
{
    struct operation *op = context;
    const struct outbox_entry *entry = &op->work->entry;
    bodies_tombstone(op->service->store, entry->subject, entry->actor.number, AWAIT(&op->steps));
}

static void detach_body(void *context)
{
    struct operation *op = context;
    bodies_detach(op->service->store, op->work->entry.subject, AWAIT(&op->steps));
}

static void invalidate_post(void *context)
{
    struct operation *op = context;
    crash_point("deletion.tombstoned");
    cache_invalidate(op->service->process->posts, op->work->entry.subject);
    bus_send_hint(op->service->sender);
}

/* A relation. ---------------------------------------------------------------------------------- */

static bool involves_block(const struct outbox_entry *entry)
{
    return entry->side.last_block > 0;
}

static void mirror(void *context)
{
    struct operation *op = context;
    const struct outbox_entry *entry = &op->work->entry;
    relations_mirror(op->service->store, &entry->other, entry->actor.number, &entry->side,
                     &op->other_side, AWAIT(&op->steps));
}

static void mirror_back(void *context)
{
    struct operation *op = context;
    const struct outbox_entry *entry = &op->work->entry;
    crash_point("relation.mirrored");
    if (involves_block(entry))
        relations_mirror(op->service->store, &entry->actor, entry->other.number, &op->other_side,
                         NULL, AWAIT(&op->steps));
}

static void drop_timelines(void *context)
{
    struct operation *op = context;
    const struct outbox_entry *entry = &op->work->entry;
    crash_point("relation.mirrored_both_ways");
    if (involves_block(entry))
        cache_invalidate(op->service->process->accounts, key_of_blocks(entry->actor.number));
    op->work->only_redis_left = true;
    timelines_drop(op->service->timelines, entry->actor.number, AWAIT(&op->steps));
    if (involves_block(entry))
        timelines_drop(op->service->timelines, entry->other.number, AWAIT(&op->steps));
}
