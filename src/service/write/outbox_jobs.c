#include "service/write/outbox_jobs.h"

#include "base/crash_point.h"
#include "store/data/bodies.h"

/* Ends the steps after a failure, and says whether it did. */
static bool failed(struct later_steps *steps, const struct error *error)
{
    if (error != NULL)
        steps->done(steps->context, error);
    return error != NULL;
}

/* A post: write the body, then show it to its author. */

static void on_body_written(void *context, const struct error *error)
{
    struct later_steps *steps = context;
    if (failed(steps, error))
        return;
    crash_point("post.body_written");
    char id[sizeof(int64_t)];
    be64_store(id, steps->entry.id);
    struct delivery to_author = {.user = steps->entry.actor.number, .size = sizeof id};
    struct delivery_plan plan = {&to_author, 1, {.data = id, .size = sizeof id}};
    int64_t cap = view_read(steps->service->process->view).live.timeline_cap;
    steps->only_redis_left = true;
    timelines_deliver(steps->service->timelines, &plan, cap, steps->done, steps->context);
}

/* A deletion: leave a tombstone. Timelines keep the id, and readers drop it. */

static void on_tombstoned(void *context, const struct error *error)
{
    struct later_steps *steps = context;
    crash_point("deletion.buried");
    cache_invalidate(steps->service->process->posts, steps->entry.deleted_post);
    bus_send_hint(steps->service->sender);
    steps->done(steps->context, error);
}

/*
 * A relation: mirror it, then delete the timelines that it alters. A block may have ended the other
 * user's follow, so that is mirrored back, and their timeline goes too.
 */

static bool involves_block(const struct later_steps *steps)
{
    return steps->entry.side.last_block > 0;
}

static void drop_timelines(void *context, const struct error *error)
{
    struct later_steps *steps = context;
    if (failed(steps, error))
        return;
    crash_point("relation.mirrored_both_ways");
    struct timelines *timelines = steps->service->timelines;
    steps->only_redis_left = true;
    join_init(&steps->drops, steps->done, steps->context);
    timelines_drop(timelines, steps->entry.actor.number, join_done, join_add(&steps->drops));
    if (involves_block(steps))
        timelines_drop(timelines, steps->entry.other.number, join_done, join_add(&steps->drops));
}

static void on_mirrored(void *context, const struct error *error)
{
    struct later_steps *steps = context;
    crash_point("relation.mirrored");
    if (error == NULL && involves_block(steps))
        relations_mirror(steps->service->store, &steps->entry.actor, steps->entry.other.number,
                         &steps->other_side, &steps->own_side, drop_timelines, steps);
    else
        drop_timelines(steps, error);
}

void later_steps_run(struct service *service, struct later_steps *steps, done_fn *done,
                     void *context)
{
    struct outbox_entry *entry = &steps->entry;
    steps->service = service;
    steps->only_redis_left = false;
    steps->done = done;
    steps->context = context;

    if (entry->kind == OUTBOX_POST) {
        struct post post = post_as_published(entry->id, &entry->actor, &entry->content);
        bodies_write(service->store, &post, on_body_written, steps);
    } else if (entry->kind == OUTBOX_DELETION) {
        bodies_tombstone(service->store, entry->deleted_post, entry->actor.number, on_tombstoned,
                         steps);
    } else {
        relations_mirror(service->store, &entry->other, entry->actor.number, &entry->side,
                         &steps->other_side, on_mirrored, steps);
    }
}
