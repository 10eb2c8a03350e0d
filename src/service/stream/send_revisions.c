#include "service/stream/send_revisions.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"

static void on_replayed(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    if (error == NULL)
        revisions_replay(&stream->revisions, &batch->replay, &stream->reading);
    else
        stream->revisions.must_replay = true;
    batch_end(batch, error);
}

static void replay(struct stream_batch *batch)
{
    struct feed_stream *stream = batch->stream;
    stream->revisions.must_replay = false;
    tick_replay(stream->service->store, stream->position, stream->request.user.number, REPLAY_MAX,
                &batch->replay, on_replayed, batch);
}

/* An author may be back by now. One who is erased has no name left to send, and a topic has none.
 */
static void retract(struct feed_stream *stream, int64_t author, const struct profile *profile)
{
    const char *name = profile->name;
    bool is_group = author != user_number(stream->service->process->hash_key, name, strlen(name));
    enum retraction retraction = name[0] == '\0'
                                     ? RETRACT_UNKNOWN
                                     : judge_loss(&stream->revisions, &stream->reading, author,
                                                  is_group, profile->account_status);
    if (is_group && author == stream->reading.feed.only) {
        feed_stream_wake(stream); /* a poll finds out whether it can still be read */
        return;
    }
    if (!is_group && !follow_set_relation(stream->reading.follows, author).following) {
        numbers_add(&stream->revisions.causes, dependency_on_follow_of(author));
        /* Replies to them may have become outside replies. */
        stream->revisions.must_refresh |= (stream->request.exclude & EXCLUDE_OUTSIDE_REPLIES) &&
                                          !numbers_contain(&stream->revisions.restricted, author);
    }
    if (retraction == RETRACT_UNKNOWN)
        stream->revisions.must_refresh = true;
    if (retraction != RETRACT_ALL)
        return;
    if (profile->account_status.is_private)
        numbers_add(&stream->revisions.causes, author);
    feed_stream_send(stream, "retract", json_pack("{s:s}", is_group ? "group" : "user", name));
}

static void on_lost_authors_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct numbers *lost = &batch->stream->revisions.lost_authors;
    for (size_t i = 0; error == NULL && i < batch->picked; i++)
        retract(batch->stream, lost->items[i], &batch->lost_authors[i]);
    if (error == NULL)
        numbers_drop_first(lost, batch->picked);
    if (lost->count == 0)
        numbers_fini(&batch->stream->revisions.restricted);
    batch_end(batch, error);
}

static void read_lost_authors(struct stream_batch *batch)
{
    const struct numbers *lost = &batch->stream->revisions.lost_authors;
    struct join *join = join_new(on_lost_authors_read, batch);
    batch->picked = MIN(lost->count, STREAM_BATCH_SIZE);
    batch->lost_authors = mem_new_array(batch->picked, sizeof *batch->lost_authors);
    for (size_t i = 0; i < batch->picked; i++)
        users_load_profile(batch->stream->service->store, lost->items[i], &batch->lost_authors[i],
                           join_done, join_add(join));
}

static void on_dependents_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    if (error == NULL) {
        numbers_fini(&stream->revisions.causes);
        revisions_notice(&stream->revisions, &batch->dependents, &stream->reading);
    }
    batch_end(batch, error);
}

static void read_dependents(struct stream_batch *batch)
{
    const struct numbers *causes = &batch->stream->revisions.causes;
    for (size_t i = 0; i < causes->count; i++)
        numbers_add(&batch->dependents.causes, causes->items[i]);
    summary_add_dependents(batch->stream->service->store, &batch->dependents, on_dependents_read,
                           batch);
}

static void on_changed_posts_read(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    struct feed_stream *stream = batch->stream;
    struct numbers *changed = &stream->revisions.posts;
    const struct visible_posts *posts = &batch->page.posts;
    if (!batch_accept_page(batch, error))
        return;
    for (size_t i = 0, visible = 0; i < batch->picked; i++) {
        int64_t author = changed->items[2 * i];
        int64_t post = changed->items[2 * i + 1];
        if (visible < posts->count && posts->items[visible].post->id == post)
            batch_send_post(batch, "edit", visible++);
        else if (feed_draws_on(&stream->reading.feed, author) && !(batch->page.foreign >> i & 1))
            feed_stream_send(stream, "delete",
                             json_pack("{s:o}", "id", json_sprintf("%" PRId64, post)));
    }
    numbers_drop_first(changed, 2 * batch->picked);
    batch_end(batch, NULL);
}

static void read_changed_posts(struct stream_batch *batch)
{
    const struct numbers *changed = &batch->stream->revisions.posts;
    batch->picked = MIN(changed->count / 2, STREAM_BATCH_SIZE);
    batch->page.finds_foreign = true;
    batch->page.walk.exclude = 0; /* a post that is left out would pass for a deleted one */
    batch->page.walk.window.polling = false;
    for (size_t i = 0; i < batch->picked; i++)
        numbers_add(&batch->page.picked, changed->items[2 * i + 1]);
    batch_read_page(batch, on_changed_posts_read);
}

/* The page shows that the client can reload now. */
static void on_ready_to_refresh(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    if (!batch_accept_page(batch, error))
        return;
    revisions_clear(&batch->stream->revisions);
    feed_stream_send(batch->stream, "refresh", json_object());
    batch_end(batch, NULL);
}

static void on_ready_for_earlier(void *context, const struct error *error)
{
    struct stream_batch *batch = context;
    if (!batch_accept_page(batch, error))
        return;
    batch->stream->revisions.has_earlier = false;
    feed_stream_send(batch->stream, "earlier", json_object());
    batch_end(batch, NULL);
}

void send_revisions(struct stream_batch *batch)
{
    const struct revisions *revisions = &batch->stream->revisions;
    if (revisions->must_refresh)
        batch_read_page(batch, on_ready_to_refresh);
    else if (revisions->lost_authors.count > 0)
        read_lost_authors(batch);
    else if (revisions->causes.count > 0)
        read_dependents(batch);
    else if (revisions->posts.count > 0)
        read_changed_posts(batch);
    else if (revisions->must_replay)
        replay(batch);
    else
        batch_read_page(batch, on_ready_for_earlier);
}
