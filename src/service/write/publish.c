/*
 * A post: check what it names, commit, then the later steps, then the answer. A request that turns
 * out to repeat an earlier one runs the earlier one's steps too if its outbox row is still there,
 * since its own answer makes the same promises.
 */
#include "service/write/publish.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "service/write/check_links.h"
#include "service/write/finish_write.h"
#include "store/data/posts.h"

struct publishing {
    struct service *service;
    struct user author;
    struct content content;
    char *retry_key;
    struct request_id request_id;
    struct post_request request;
    struct links links;
    uint64_t cache_invalidations; /* from before the commit, and so from before any edit */
    struct post_commit commit;
    struct write_finish finish;
    struct hydration hydration;
    struct publication *publication;
    done_fn *done;
    void *context;
};

static void end(struct publishing *op, const struct error *error)
{
    op->done(op->context, error);
    if (op->commit.outcome != COMMIT_CREATED)
        content_fini(&op->finish.steps.entry.content);
    content_fini(&op->content);
    cached_release(op->links.original);
    free(op->retry_key);
    free(op);
}

static const struct error *key_was_deleted(void)
{
    static const struct error error = {STATUS_GONE, "key names a post that has been deleted"};
    return &error;
}

static void show(struct publishing *op, struct rendered_post *post)
{
    struct rendered_post *original = op->links.original;
    bool embeds = post != NULL && original != NULL && post->repost_of == original->id;
    op->publication->shown = (struct visible_post){post, embeds ? cached_hold(original) : NULL};
}

static void on_known_post(void *context, const struct error *error)
{
    struct publishing *op = context;
    struct rendered_post *post = hydration_take(&op->hydration, 0);
    show(op, post);
    if (error != NULL)
        end(op, error);
    else if (post == NULL)
        end(op, ERROR(STATUS_UNAVAILABLE, "the post with this key is still being imported"));
    else
        end(op, post->deleted ? key_was_deleted() : NULL);
}

/* A repeat has the same content, so this is also the answer that the first request got. */
static void answer_as_published(struct publishing *op)
{
    struct post post = post_as_published(op->commit.id, &op->author, &op->content);
    op->publication->created = true;
    show(op, rendered_post_new(&post));
    if (op->commit.outcome == COMMIT_CREATED)
        cache_put_unless_invalidated(op->service->process->posts, post.id,
                                     op->publication->shown.post, op->cache_invalidations);
    end(op, NULL);
}

/* The request may name a repost that is gone now. Its original is then known only from the body. */
static void on_repeated_repost(void *context, const struct error *error)
{
    struct publishing *op = context;
    struct rendered_post *stored = hydration_take(&op->hydration, 0);
    if (stored != NULL && stored->repost_of != 0)
        op->content.repost_of = stored->repost_of;
    cached_release(stored);
    if (error != NULL)
        end(op, error);
    else
        answer_as_published(op);
}

static void answer(void *context, const struct error *error)
{
    struct publishing *op = context;
    if (error != NULL)
        end(op, error);
    else if (op->commit.outcome == COMMIT_KEY_KNOWN)
        hydrate(op->service, &op->hydration, &op->commit.id, 1, on_known_post, op);
    else if (op->content.repost_of != 0 && op->links.original == NULL)
        hydrate(op->service, &op->hydration, &op->commit.id, 1, on_repeated_repost, op);
    else
        answer_as_published(op);
}

static void on_finished(void *context, const struct error *error)
{
    struct publishing *op = context;
    crash_point("post.finished");
    if (op->commit.pulled && op->commit.followers > 0)
        bus_send_hint(op->service->sender);
    answer(op, error);
}

static void on_earlier_entry(void *context, const struct error *error)
{
    struct publishing *op = context;
    if (op->finish.steps.entry.kind == OUTBOX_POST)
        finish_write(op->service, &op->finish, on_finished, op);
    else
        answer(op, error);
}

static void finish_new_post(struct publishing *op)
{
    crash_point("post.committed");
    metrics_add(op->commit.pulled ? METRIC_POSTS_PULLED : METRIC_POSTS_PUSHED, 1);
    log_debug("committed a post", "request", op->request_id.text, "post", LOG_NUMBER(op->commit.id),
              "delivery", op->commit.pulled ? "pull" : "push", "followers",
              LOG_NUMBER(op->commit.followers));
    op->finish.steps.entry = (struct outbox_entry){
        .kind = OUTBOX_POST,
        .id = op->commit.id,
        .actor = op->author,
        .content = op->content, /* borrowed */
        .push = !op->commit.pulled && op->commit.followers > 0,
    };
    finish_write(op->service, &op->finish, on_finished, op);
}

static void on_committed(void *context, const struct error *error)
{
    struct publishing *op = context;
    if (error != NULL) {
        end(op, error);
        return;
    }
    op->finish.followers = op->commit.followers;
    switch (op->commit.outcome) {
    case COMMIT_CREATED:
        finish_new_post(op);
        break;
    case COMMIT_REPEATED:
    case COMMIT_KEY_KNOWN:
        if (!outbox_can_hold(op->service->store, op->commit.id))
            answer(op, NULL);
        else
            outbox_load(op->service->store, op->commit.id, &op->finish.steps.entry,
                        on_earlier_entry, op);
        break;
    case COMMIT_KEY_DELETED:
        end(op, key_was_deleted());
        break;
    case COMMIT_RETRY_DIFFERS:
        end(op, ERROR(STATUS_KEY_REUSED, "Idempotency-Key was already used with another body"));
        break;
    case COMMIT_COLLISION:
        end(op, user_collision(&(struct error){0}, op->author.name));
        break;
    case COMMIT_ERASED:
        end(op, user_erased(&(struct error){0}, op->author.name));
        break;
    case COMMIT_WITHHELD:
        end(op, &op->links.refusal);
        break;
    }
}

/* A refused request goes to PostgreSQL too: it may repeat one from before its parent was deleted.
 */
static void commit(void *context, const struct error *error)
{
    struct publishing *op = context;
    if (error != NULL) {
        end(op, error);
        return;
    }
    if (op->links.original != NULL)
        op->content.repost_of = op->links.original->id;
    op->request.may_create = op->links.refusal.status == STATUS_OK;
    op->request.threshold = view_read(op->service->process->view).live.fanout_threshold;
    posts_commit(op->service->store, &op->request, &op->commit, on_committed, op);
}

void publish(struct service *service, const struct user *author, struct content *content,
             const char *retry_key, const struct request_id *request,
             struct publication *publication, done_fn *done, void *context)
{
    struct publishing *op = mem_new(sizeof *op);
    op->service = service;
    op->author = *author;
    op->content = *content;
    op->publication = publication;
    op->done = done;
    op->context = context;
    op->cache_invalidations = cache_invalidations(service->process->posts);
    *content = (struct content){0};
    op->retry_key = mem_copy_string(retry_key);
    op->request_id = *request;
    op->request = (struct post_request){
        .id = op->request_id.text,
        .author = &op->author,
        .content = &op->content,
        .retry_key = op->retry_key,
        .fingerprint = retry_key != NULL ? content_fingerprint(&op->content) : 0,
    };
    if (op->content.reply_to != 0 || op->content.repost_of != 0)
        check_links(service, author->number, &op->content, &op->links, commit, op);
    else
        commit(op, NULL);
}
