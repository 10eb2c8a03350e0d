/*
 * A post has one commit point, on its author's shard. PostgreSQL decides there whether the request
 * makes a post or repeats an earlier one, by its Idempotency-Key or the app's key.
 *
 * A repeat makes the same promises as the first request, so it finishes that request's outbox job
 * if the row is still there. It must also succeed after the post that it replies to is deleted. So
 * a request whose links are refused still goes to PostgreSQL, though it may not create a post.
 */
#include "service/write/publish.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "service/read/filter_visible.h"
#include "service/write/announce.h"
#include "service/write/finish_write.h"
#include "store/data/posts.h"

static step_fn load_links, check_links, commit, check_outcome, finish_job, load_earlier_post,
    render;
static step_fn *const steps[] = {
    load_links, /* the posts that it replies to or reposts, if any */
    check_links,
    commit,
    check_outcome,
    finish_job,        /* write the body, deliver to the author, and hand on to a worker */
    load_earlier_post, /* for a repeat */
    render,
    NULL,
};

struct operation {
    struct steps steps;
    struct service *service;
    struct user author;
    struct content content;
    char *retry_key;
    int64_t fingerprint; /* of the content as it was sent */
    struct request_id request_id;

    int64_t link_ids[2];
    struct visibility_filter links;
    struct visible_post parent;
    struct rendered_post *original; /* for a repost of a plain repost, the post behind that */
    struct profile reposted_author;
    struct error refusal; /* why the author may not make this post */

    uint64_t cache_invalidations; /* from before the commit, and so from before any edit */
    struct post_commit commit;
    struct write_finish finish;
    struct hydration earlier;

    struct publication *publication;
    done_fn *done;
    void *context;
};

static const struct error key_was_deleted = {STATUS_GONE, "key names a post that has been deleted"};

static done_fn end;

void publish(struct service *service, const struct user *author, struct content *content,
             const char *retry_key, const struct request_id *request,
             struct publication *publication, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->author = *author;
    op->content = *content;
    *content = (struct content){0};
    op->retry_key = mem_copy_string(retry_key);
    op->fingerprint = retry_key != NULL ? content_fingerprint(&op->content) : 0;
    op->request_id = *request;
    op->cache_invalidations = cache_invalidations(service->process->posts);
    op->publication = publication;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void load_links(void *context)
{
    struct operation *op = context;
    size_t count = 0;
    if (op->content.reply_to != 0)
        op->link_ids[count++] = op->content.reply_to;
    if (op->content.repost_of != 0)
        op->link_ids[count++] = op->content.repost_of;
    op->links.viewer.user = op->author.number;
    if (count > 0)
        filter_visible(op->service, &op->links, op->link_ids, count, AWAIT(&op->steps));
}

static bool find_parent(struct operation *op)
{
    return op->content.reply_to == 0 || filter_take_visible(&op->links, 0, &op->parent) ||
           error_set(&op->refusal, STATUS_NOT_FOUND, "reply_to: no such post");
}

static bool find_original(struct operation *op)
{
    struct visible_post named;
    if (op->content.repost_of == 0)
        return true;
    if (!filter_take_visible(&op->links, op->content.reply_to != 0, &named))
        return error_set(&op->refusal, STATUS_NOT_FOUND, "repost_of: no such post");
    op->original = cached_hold(named.post->plain ? named.original : named.post);
    op->content.repost_of = op->original->id;
    visible_post_fini(&named);
    return true;
}

static void check_links(void *context)
{
    struct operation *op = context;
    if (find_parent(op) && find_original(op) && op->original != NULL)
        users_load_profile(op->service->store, op->original->author, &op->reposted_author,
                           AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    if (op->reposted_author.account_status.is_private)
        error_format(&op->refusal, STATUS_PRIVATE,
                     "repost_of names a private user's post, which cannot be reposted");
    struct post_request request = {
        .id = op->request_id.text,
        .author = &op->author,
        .content = &op->content,
        .retry_key = op->retry_key,
        .fingerprint = op->fingerprint,
        .threshold = view_read(op->service->process->view).live.fanout_threshold,
        .may_create = op->refusal.status == STATUS_OK,
    };
    posts_commit(op->service->store, &request, &op->commit, AWAIT(&op->steps));
}

static void note_new_post(struct operation *op)
{
    crash_point("post.committed");
    metrics_add(op->commit.pulled ? METRIC_POSTS_PULLED : METRIC_POSTS_PUSHED, 1);
    log_debug("committed a post", "request", op->request_id.text, "post", LOG_NUMBER(op->commit.id),
              "delivery", op->commit.pulled ? "pull" : "push", "followers",
              LOG_NUMBER(op->commit.followers));
    op->finish.work.entry = (struct outbox_entry){
        .kind = OUTBOX_POST,
        .id = op->commit.id,
        .actor = op->author,
        .content = op->content, /* borrowed */
        .push = !op->commit.pulled && op->commit.followers > 0,
    };
}

static void check_outcome(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    struct error error;
    switch (op->commit.outcome) {
    case COMMIT_CREATED:
        note_new_post(op);
        break;
    case COMMIT_REPEATED:
    case COMMIT_KEY_KNOWN:
        if (outbox_can_hold(store, op->commit.id))
            outbox_load(store, op->commit.id, &op->finish.work.entry, AWAIT(&op->steps));
        break;
    case COMMIT_KEY_DELETED:
        steps_fail(&op->steps, &key_was_deleted);
        break;
    case COMMIT_RETRY_DIFFERS:
        steps_fail(&op->steps,
                   ERROR(STATUS_KEY_REUSED, "Idempotency-Key was already used with another body"));
        break;
    case COMMIT_COLLISION:
        steps_fail(&op->steps, user_collision(&error, op->author.name));
        break;
    case COMMIT_ERASED:
        steps_fail(&op->steps, user_erased(&error, op->author.name));
        break;
    case COMMIT_WITHHELD:
        steps_fail(&op->steps, &op->refusal);
        break;
    }
}

static void finish_job(void *context)
{
    struct operation *op = context;
    op->finish.followers = op->commit.followers;
    if (op->finish.work.entry.kind == OUTBOX_POST)
        finish_write(op->service, &op->finish, AWAIT(&op->steps));
    if (content_is_plain_repost(&op->content))
        announce_change(op->service, op->author.number,
                        (struct reader_change){.key = READER_RELOAD}, AWAIT(&op->steps));
}

/* A repeat may name a repost that is gone now. Its original is then known only from the body. */
static void load_earlier_post(void *context)
{
    struct operation *op = context;
    crash_point("post.finished");
    if (op->commit.outcome == COMMIT_KEY_KNOWN ||
        (op->content.repost_of != 0 && op->original == NULL))
        hydrate(op->service, &op->earlier, &op->commit.id, 1, AWAIT(&op->steps));
}

/* A repeat has the same content, so this is also the answer that the first request got. */
static struct rendered_post *render_as_published(struct operation *op)
{
    const struct rendered_post *earlier = op->earlier.posts[0];
    if (earlier != NULL && earlier->repost_of != 0)
        op->content.repost_of = earlier->repost_of;
    struct post post = post_as_published(op->commit.id, &op->author, &op->content);
    struct rendered_post *rendered = rendered_post_new(
        &post, (struct subtotals){.map_version = store_cluster(op->service->store)->map_version});
    if (op->commit.outcome == COMMIT_CREATED)
        cache_put_unless_invalidated(op->service->process->posts, post.id, rendered,
                                     op->cache_invalidations);
    return rendered;
}

static void render(void *context)
{
    struct operation *op = context;
    struct publication *publication = op->publication;
    publication->created = op->commit.outcome != COMMIT_KEY_KNOWN;
    struct rendered_post *post = publication->visible.post =
        publication->created ? render_as_published(op) : hydration_take(&op->earlier, 0);
    if (post == NULL)
        steps_fail(&op->steps,
                   ERROR(STATUS_UNAVAILABLE, "the post with this key is still being imported"));
    else if (post->deleted)
        steps_fail(&op->steps, &key_was_deleted);
    else if (op->original != NULL && post->repost_of == op->original->id)
        publication->visible.original = cached_hold(op->original);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (op->finish.work.entry.kind == OUTBOX_POST && op->commit.pulled && op->commit.followers > 0)
        bus_send_hint(op->service->sender);
    op->done(op->context, error);
    if (op->commit.outcome != COMMIT_CREATED)
        content_fini(&op->finish.work.entry.content);
    content_fini(&op->content);
    filter_fini(&op->links);
    visible_post_fini(&op->parent);
    cached_release(op->original);
    hydration_fini(&op->earlier);
    free(op->retry_key);
    free(op);
}
