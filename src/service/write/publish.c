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
#include "service/write/announce.h"
#include "service/write/check_draft.h"
#include "service/write/finish_write.h"
#include "service/write/post_field.h"
#include "store/data/posts.h"

static step_fn check, complete_field, commit, check_outcome, finish_job, load_earlier_post, render;
static step_fn *const steps[] = {
    check,
    complete_field, /* again for each that a part has */
    commit,
    check_outcome,
    finish_job,        /* deliver to the author, and hand on to a worker */
    load_earlier_post, /* for a repeat */
    render,
    NULL,
};

struct operation {
    struct steps steps;
    struct service *service;
    struct user author;
    struct draft draft;
    char *retry_key;
    int64_t fingerprint; /* of the content as it was sent */
    struct request_id request_id;

    struct draft_check check;
    json_t *traits; /* the stored ones, while parts complete them */
    size_t fields_done;
    bool is_completed;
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

void publish(struct service *service, const struct user *author, struct draft *draft,
             const char *retry_key, const struct request_id *request,
             struct publication *publication, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->author = *author;
    op->draft = *draft;
    draft->content = (struct content){0};
    op->retry_key = mem_copy_string(retry_key);
    op->fingerprint = retry_key != NULL ? draft_fingerprint(&op->draft) : 0;
    op->request_id = *request;
    op->cache_invalidations = cache_invalidations(service->process->posts);
    op->publication = publication;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void check(void *context)
{
    struct operation *op = context;
    check_draft(op->service, &op->author, &op->draft, &op->check, AWAIT(&op->steps));
}

static void complete_field(void *context)
{
    static const char *const names[] = {POST_FIELDS_OF_PARTS};
    struct operation *op = context;
    if (op->fields_done == ARRAY_SIZE(names) || op->draft.content.traits == NULL ||
        op->check.refusal.status != STATUS_OK)
        return;
    if (op->traits == NULL)
        op->traits = mem_check(json_loads(op->draft.content.traits, 0, NULL));
    const char *name = names[op->fields_done++];
    json_t *list = json_object_get(json_object_get(op->traits, "shown"), name);
    op->is_completed |= list != NULL;
    if (list != NULL)
        post_field_complete(op->service, name, &op->author, list, &op->check.refusal,
                            AWAIT(&op->steps));
    steps_jump(&op->steps, complete_field);
}

static void commit(void *context)
{
    struct operation *op = context;
    if (op->is_completed) {
        free(op->draft.content.traits);
        op->draft.content.traits = mem_check(json_dumps(op->traits, JSON_COMPACT));
    }
    if (op->draft.must_be_held && op->check.refusal.status == STATUS_OK &&
        !content_is_plain_repost(&op->draft.content))
        traits_set_held(&op->draft.content.traits);
    bool has_links = op->draft.content.reply_to != 0 || op->draft.content.repost_of != 0;
    struct post_request request = {
        .id = op->request_id.text,
        .author = &op->author,
        .content = &op->draft.content,
        .links = has_links ? &op->check.links : NULL,
        .retry_key = op->retry_key,
        .fingerprint = op->fingerprint,
        .threshold = view_read(op->service->process->view).live.fanout_threshold,
        .time_ms = process_time_ms(op->service->process),
        .may_create = op->check.refusal.status == STATUS_OK,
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
        .actor.number = op->author.number,
        .push = !op->commit.pulled && op->commit.followers > 0,
        .claim.request = op->request_id,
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
        steps_fail(&op->steps, &op->check.refusal);
        break;
    }
}

static void finish_job(void *context)
{
    struct operation *op = context;
    op->finish.followers = op->commit.followers;
    if (op->finish.work.entry.kind == OUTBOX_POST)
        finish_write(op->service, &op->finish, AWAIT(&op->steps));
    if (content_is_plain_repost(&op->draft.content))
        announce_change(op->service, op->author.number,
                        (struct reader_change){.key = READER_RELOAD}, AWAIT(&op->steps));
}

/* A repeat may name a post that is gone now. Where its links led is then known only from the body.
 */
static void load_earlier_post(void *context)
{
    struct operation *op = context;
    crash_point("post.finished");
    if (op->commit.outcome == COMMIT_KEY_KNOWN || op->check.refusal.status != STATUS_OK ||
        (op->commit.outcome == COMMIT_REPEATED && op->is_completed))
        hydrate(op->service, &op->earlier, &op->commit.id, 1, AWAIT(&op->steps));
}

/* A repeat has the same content, so this is also the answer that the first request got. */
static struct rendered_post *render_as_published(struct operation *op)
{
    const struct rendered_post *earlier = op->earlier.posts[0];
    if (earlier != NULL && !earlier->deleted) {
        op->draft.content.reply_to = earlier->links->reply_to;
        op->draft.content.repost_of = earlier->links->repost_of;
    }
    struct post post = post_as_published(op->commit.id, &op->author, &op->draft.content);
    struct traits traits;
    traits_decode(&traits, post.content.traits);
    post.hidden = traits.is_unreleased;
    post.thread = op->check.links.thread;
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
    /* What parts add to a request may differ from one time to the next. */
    bool is_as_sent = publication->created && !(op->is_completed && op->earlier.posts[0] != NULL);
    struct rendered_post *post = publication->visible.post =
        is_as_sent ? render_as_published(op) : hydration_take(&op->earlier, 0);
    if (post == NULL)
        steps_fail(&op->steps,
                   ERROR(STATUS_UNAVAILABLE, "the post with this key is still being imported"));
    else if (post->deleted)
        steps_fail(&op->steps, &key_was_deleted);
    else if (op->check.original != NULL && post->links->repost_of == op->check.original->id)
        publication->visible.original = cached_hold(op->check.original);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    bool is_pulled = op->commit.pulled && op->commit.followers > 0;
    if (op->finish.work.entry.kind == OUTBOX_POST &&
        (is_pulled || op->draft.content.traits != NULL))
        bus_send_hint(op->service->sender);
    op->done(op->context, error);
    content_fini(&op->finish.work.entry.content);
    content_fini(&op->draft.content);
    cached_release(op->check.original);
    hydration_fini(&op->earlier);
    json_decref(op->traits);
    free(op->retry_key);
    free(op);
}
