/* The commit point is on the shard of the reply's author, which has its index entry and its count.
 */
#include "threads/detach_reply.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "service/read/read_posts.h"
#include "service/write/finish_write.h"
#include "store/data/posts.h"

static step_fn load_posts, commit, finish;
static step_fn *const steps[] = {load_posts, commit, finish, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct actor actor;
    struct post_name name;
    struct post_lookup post;
    struct hydration reply;
    struct write_finish finish;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->post);
    hydration_fini(&op->reply);
    free(op);
}

void detach_reply(struct service *service, const struct actor *actor, const struct post_name *post,
                  int64_t reply, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service, *actor, *post, .done = done, .context = context};
    op->finish.work.entry = (struct outbox_entry){.kind = OUTBOX_DETACHMENT, .subject = reply};
    steps_run(&op->steps, steps, end, op);
}

/* The reply need not be one that the actor may see: they may have blocked its author. */
static void load_posts(void *context)
{
    struct operation *op = context;
    find_post(op->service, &op->actor, &op->name, &op->post, AWAIT(&op->steps));
    hydrate(op->service, &op->reply, &op->finish.work.entry.subject, 1, AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    struct outbox_entry *entry = &op->finish.work.entry;
    const struct rendered_post *reply = op->reply.posts[0];
    if (steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL)))
        return;
    const struct rendered_post *post = visible_post_subject(&op->post.visible);
    if (!actor_acts_for(&op->actor, post->author)) {
        steps_fail(&op->steps, ERROR(STATUS_FORBIDDEN, "this post is another user's"));
    } else if (reply == NULL ||
               (reply->links->reply_to != post->id && reply->links->thread.root != post->id)) {
        steps_fail(&op->steps, ERROR(STATUS_NOT_FOUND, "this post has no such reply"));
    } else {
        entry->actor.number = reply->author;
        posts_commit_detachment(op->service->store, reply->author, reply->id, &entry->id,
                                AWAIT(&op->steps));
    }
}

static void finish(void *context)
{
    struct operation *op = context;
    crash_point("detachment.committed");
    finish_write(op->service, &op->finish, AWAIT(&op->steps));
}
