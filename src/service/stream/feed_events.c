/*
 * A batch does the first of these that is due:
 *
 *     open      learn whose posts belong, and where to start
 *     revise    take back or correct what the client may hold; see revisions.h
 *     backlog   send some of the posts that the last poll or slice found
 *     released  list the posts that were held at the position, before the slices begin
 *     slice     list the next oldest posts from the indexes, where a poll was too far behind
 *     poll      walk through what has come since the position
 *
 * Posts go out oldest first, so the position can rise with each. It never passes the settled point
 * that the change ring had reached when the poll began, and by then every change up to there was
 * sent. Posts above it are remembered, so that the next poll does not send them again.
 *
 * A poll reads newest first, and can send nothing until it has reached the position. So if that is
 * far off, slices finish the poll from the other end. They read the index and the follows after the
 * poll began, and so hold every post up to its settled point.
 */
#include "service/stream/feed_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "service/read/read_feed.h"
#include "service/stream/revisions.h"
#include "store/data/feed_index.h"
#include "store/data/releases.h"

enum {
    BATCH_SIZE = BUILD_DEPTH,
    POLL_PAGES_MAX = 8,
    SLICE_SIZE = 2000, /* ids from each server */
    SENT_MAX = 10000,  /* above the position */
    RETRY_US = 500 * 1000,
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct reading reading; /* as of the last batch; zero until it has opened */
    bool is_gone;           /* the reader may no longer read the feed, and has been told */

    int64_t position;
    int64_t due;             /* there may be posts up to here */
    bool woken;              /* by a change that came after the last poll began */
    int64_t ceiling;         /* the position once all that the poll finds is sent */
    int64_t listed;          /* slices have come this far; ID_MAX if none is due */
    int64_t released_before; /* those below this are still to be listed; 0 if none are */
    struct numbers sent;
    struct numbers backlog; /* newest first */
    struct given_posts given;
    struct revisions revisions;

    int64_t sent_position;
    int64_t sent_us;
    int64_t polled_us;
    int64_t retry_us;
};

struct batch {
    struct stream *stream;
    struct page page;
    int pages;
    size_t picked;
    struct window slice_window;
    struct id_list slice;
    struct replay replay;
    struct change_summary dependents;
    struct profile *lost_authors;
    done_fn *done;
    void *context;
};

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    struct stream *stream = mem_new(sizeof *stream);
    *stream = (struct stream){
        .service = service,
        .request = *request,
        .time = time,
        .position = request->resumes ? request->position : time->settled,
        .listed = ID_MAX,
        .revisions.must_replay = request->resumes,
        .sent_position = -1,
    };
    return stream;
}

static void close_stream(void *state)
{
    struct stream *stream = state;
    cached_release(stream->reading.follows);
    cached_release(stream->reading.members);
    numbers_fini(&stream->sent);
    numbers_fini(&stream->backlog);
    revisions_clear(&stream->revisions);
    free(stream);
}

/* Noticing. ------------------------------------------------------------------------------------ */

static void wake(struct stream *stream)
{
    stream->due = MAX(stream->due, stream->time->horizon);
    stream->woken = true;
}

static void notice(void *state, const struct change_summary *summary)
{
    struct stream *stream = state;
    if (stream->reading.follows == NULL)
        return;
    if (summary == NULL ||
        change_summary_has_posts_for(summary, stream->request.user.number, &stream->reading.feed))
        wake(stream);
    if (summary == NULL)
        stream->revisions.must_replay = true;
    else
        revisions_notice(&stream->revisions, summary, &stream->reading);
}

static bool heartbeat_is_due(const struct stream *stream)
{
    int64_t interval_us = 1000 * stream->service->process->settings->api.heartbeat_ms;
    return stream->time->now_us - stream->sent_us >= interval_us;
}

/* A post is in the change log before it is delivered, so one poll may not find it. */
static bool poll_is_due(const struct stream *stream)
{
    const struct stream_time *time = stream->time;
    return stream->position < stream->due && (stream->woken || time->settled >= stream->due ||
                                              time->now_us - stream->polled_us >= RETRY_US);
}

static bool has_work(const void *state)
{
    const struct stream *stream = state;
    return stream->time->now_us >= stream->retry_us &&
           (stream->reading.follows == NULL || stream->is_gone ||
            revisions_are_due(&stream->revisions) || stream->backlog.count > 0 ||
            stream->listed != ID_MAX || poll_is_due(stream) || heartbeat_is_due(stream));
}

/* Sending. ------------------------------------------------------------------------------------- */

static void send_event(struct stream *stream, const char *name, const char *data)
{
    stream->sent_position = stream->position;
    stream->sent_us = stream->time->now_us;
    struct stream_event event = {name, data, true, stream->position};
    stream->request.on_event(stream->request.context, &event);
}

static void send_post_event(struct stream *stream, const char *name,
                            const struct visible_post *post)
{
    struct buf json = {0};
    struct words kinds = service_reaction_kinds(stream->service);
    visible_post_render(post, &kinds, &json);
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(stream, name, json.data);
    buf_fini(&json);
}

/* Takes over `data`. */
static void send_revision(struct stream *stream, const char *name, json_t *data)
{
    char *json = mem_check(json_dumps(data, JSON_COMPACT));
    metrics_add(METRIC_STREAM_EVENTS, 1);
    send_event(stream, name, json);
    free(json);
    json_decref(data);
}

static void send_new_post(struct stream *stream, const struct visible_post *visible)
{
    const struct rendered_post *post = visible->post;
    if (!numbers_insert(&stream->sent, post->id))
        return;
    stream->position = MAX(stream->position, MIN(post->id, stream->ceiling));
    if (post->plain && !stream->request.keeps_repeats && stream->request.feed.kind == FEED_HOME &&
        given_posts_have(&stream->given, post->links->repost_of))
        return;
    given_posts_add(&stream->given, visible_post_subject(visible)->id);
    send_post_event(stream, "post", visible);
}

static void advance_position(struct stream *stream)
{
    if (stream->backlog.count == 0) {
        numbers_fini(&stream->backlog);
        stream->position = MAX(stream->position, MIN(stream->ceiling, stream->listed));
    }
    numbers_drop_through(&stream->sent, stream->position);
}

static void begin_slices(struct stream *stream)
{
    bool has_releases = view_read(stream->service->process->view).last_release > stream->position;
    stream->listed = stream->position;
    stream->released_before = has_releases ? ID_MAX : 0;
}

/* Batches. ------------------------------------------------------------------------------------- */

static void end_batch(struct batch *batch, const struct error *error)
{
    static const struct error behind = {STATUS_OVERLOADED, "delivery is too far behind"};
    struct stream *stream = batch->stream;
    bool has_opened = stream->reading.follows != NULL;
    if (error != NULL)
        stream->retry_us = stream->time->now_us + RETRY_US;
    if (has_opened && (stream->sent_position != stream->position || heartbeat_is_due(stream)))
        send_event(stream, NULL, "");
    page_fini(&batch->page);
    numbers_fini(&batch->replay.changes);
    change_summary_fini(&batch->dependents);
    free(batch->lost_authors);
    numbers_fini(&batch->slice.ids);
    batch->done(batch->context, !has_opened                     ? error
                                : stream->sent.count > SENT_MAX ? &behind
                                                                : NULL);
    free(batch);
}

static void take_all_back(struct stream *stream)
{
    const struct feed_name *name = &stream->request.feed;
    if (name->kind == FEED_GROUP)
        send_revision(stream, "retract", json_pack("{s:s}", "group", name->subject.name));
    else
        send_revision(stream, "refresh", json_object());
    stream->is_gone = true;
}

/*
 * Ends the batch unless the page is whole, and the reader's relations are as they were. What a
 * change of those takes away must be sent first, and a new followee's posts may have gone
 * unnoticed.
 */
static bool accept_page(struct batch *batch, const struct error *error)
{
    static const struct error partial = {STATUS_UNAVAILABLE, "a server has not been heard from"};
    struct stream *stream = batch->stream;
    struct reading old = stream->reading;
    struct reading new = {batch->page.feed, batch->page.follows, batch->page.members};
    if (error == NULL && batch->page.partial)
        error = &partial;
    if (error != NULL && error->status == STATUS_NOT_FOUND && old.follows != NULL)
        take_all_back(stream);
    bool changed =
        error == NULL && old.follows != NULL && revisions_compare(&stream->revisions, &old, &new);
    if (error == NULL) {
        if (old.follows == NULL || changed)
            wake(stream);
        stream->reading =
            (struct reading){new.feed, cached_hold(new.follows), cached_hold(new.members)};
        cached_release(old.follows);
        cached_release(old.members);
    }
    if (error == NULL && !changed)
        return true;
    if (batch->pages > 0)
        numbers_fini(&stream->backlog); /* of a poll that is not finished */
    end_batch(batch, error);
    return false;
}

static void read_page(struct batch *batch, done_fn *on_page)
{
    const struct stream *stream = batch->stream;
    read_feed(stream->service, &(struct actor){.user = stream->request.user}, &batch->page, on_page,
              batch);
}

/* A new stream begins with what comes after it, so what shows already counts as sent. */
static void on_opened(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    const struct visible_posts *posts = &batch->page.posts;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0; !stream->request.resumes && i < posts->count; i++)
        numbers_insert(&stream->sent, posts->items[i].post->id);
    if (stream->request.resumes && !window_is_empty(&batch->page.walk.window))
        begin_slices(stream);
    end_batch(batch, NULL);
}

/* This page also begins a poll, for a stream that has missed more than it holds. */
static void read_first_page(struct batch *batch)
{
    batch->page.ceiling = batch->stream->ceiling = batch->stream->time->settled;
    read_page(batch, on_opened);
}

/* Revising. ------------------------------------------------------------------------------------ */

static void on_replayed(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    if (error == NULL)
        revisions_replay(&stream->revisions, &batch->replay, &stream->reading);
    else
        stream->revisions.must_replay = true;
    end_batch(batch, error);
}

static void replay(struct batch *batch)
{
    struct stream *stream = batch->stream;
    stream->revisions.must_replay = false;
    tick_replay(stream->service->store, stream->position, stream->request.user.number, REPLAY_MAX,
                &batch->replay, on_replayed, batch);
}

/* An author may be back by now. One who is erased has no name left to send, and a topic has none.
 */
static void retract(struct stream *stream, int64_t author, const struct profile *profile)
{
    const char *name = profile->name;
    bool is_group = author != user_number(stream->service->process->hash_key, name, strlen(name));
    enum retraction retraction = name[0] == '\0'
                                     ? RETRACT_UNKNOWN
                                     : judge_loss(&stream->revisions, &stream->reading, author,
                                                  is_group, profile->account_status);
    if (is_group && author == stream->reading.feed.only) {
        wake(stream); /* a poll finds out whether it can still be read */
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
    send_revision(stream, "retract", json_pack("{s:s}", is_group ? "group" : "user", name));
}

static void on_lost_authors_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct numbers *lost = &batch->stream->revisions.lost_authors;
    for (size_t i = 0; error == NULL && i < batch->picked; i++)
        retract(batch->stream, lost->items[i], &batch->lost_authors[i]);
    if (error == NULL)
        numbers_drop_first(lost, batch->picked);
    if (lost->count == 0)
        numbers_fini(&batch->stream->revisions.restricted);
    end_batch(batch, error);
}

static void read_lost_authors(struct batch *batch)
{
    const struct numbers *lost = &batch->stream->revisions.lost_authors;
    struct join *join = join_new(on_lost_authors_read, batch);
    batch->picked = MIN(lost->count, BATCH_SIZE);
    batch->lost_authors = mem_new_array(batch->picked, sizeof *batch->lost_authors);
    for (size_t i = 0; i < batch->picked; i++)
        users_load_profile(batch->stream->service->store, lost->items[i], &batch->lost_authors[i],
                           join_done, join_add(join));
}

static void on_dependents_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    if (error == NULL) {
        numbers_fini(&stream->revisions.causes);
        revisions_notice(&stream->revisions, &batch->dependents, &stream->reading);
    }
    end_batch(batch, error);
}

static void read_dependents(struct batch *batch)
{
    const struct numbers *causes = &batch->stream->revisions.causes;
    for (size_t i = 0; i < causes->count; i++)
        numbers_add(&batch->dependents.causes, causes->items[i]);
    summary_add_dependents(batch->stream->service->store, &batch->dependents, on_dependents_read,
                           batch);
}

static void on_changed_posts_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    struct numbers *changed = &stream->revisions.posts;
    const struct visible_posts *posts = &batch->page.posts;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0, visible = 0; i < batch->picked; i++) {
        int64_t author = changed->items[2 * i];
        int64_t post = changed->items[2 * i + 1];
        if (visible < posts->count && posts->items[visible].post->id == post)
            send_post_event(stream, "edit", &posts->items[visible++]);
        else if (feed_draws_on(&stream->reading.feed, author) && !(batch->page.foreign >> i & 1))
            send_revision(stream, "delete",
                          json_pack("{s:o}", "id", json_sprintf("%" PRId64, post)));
    }
    numbers_drop_first(changed, 2 * batch->picked);
    end_batch(batch, NULL);
}

static void read_changed_posts(struct batch *batch)
{
    const struct numbers *changed = &batch->stream->revisions.posts;
    batch->picked = MIN(changed->count / 2, BATCH_SIZE);
    batch->page.finds_foreign = true;
    batch->page.walk.exclude = 0; /* a post that is left out would pass for a deleted one */
    batch->page.walk.window.polling = false;
    for (size_t i = 0; i < batch->picked; i++)
        numbers_add(&batch->page.picked, changed->items[2 * i + 1]);
    read_page(batch, on_changed_posts_read);
}

/* The page shows that the client can reload now. */
static void on_ready_to_refresh(void *context, const struct error *error)
{
    struct batch *batch = context;
    if (!accept_page(batch, error))
        return;
    revisions_clear(&batch->stream->revisions);
    send_revision(batch->stream, "refresh", json_object());
    end_batch(batch, NULL);
}

static void revise(struct batch *batch)
{
    const struct revisions *revisions = &batch->stream->revisions;
    if (revisions->must_refresh)
        read_page(batch, on_ready_to_refresh);
    else if (revisions->lost_authors.count > 0)
        read_lost_authors(batch);
    else if (revisions->causes.count > 0)
        read_dependents(batch);
    else if (revisions->posts.count > 0)
        read_changed_posts(batch);
    else
        replay(batch);
}

/* New posts. ----------------------------------------------------------------------------------- */

static void on_backlog_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    if (!accept_page(batch, error))
        return;
    for (size_t i = 0; i < batch->page.posts.count; i++)
        send_new_post(stream, &batch->page.posts.items[i]);
    stream->backlog.count -= batch->picked;
    advance_position(stream);
    end_batch(batch, NULL);
}

static void read_backlog(struct batch *batch)
{
    const struct numbers *backlog = &batch->stream->backlog;
    batch->picked = MIN(backlog->count, BATCH_SIZE);
    for (size_t i = 1; i <= batch->picked; i++)
        numbers_add(&batch->page.picked, backlog->items[backlog->count - i]);
    read_page(batch, on_backlog_read);
}

static void add_to_backlog(struct stream *stream, int64_t post)
{
    if (!numbers_contain(&stream->sent, post))
        numbers_add(&stream->backlog, post);
}

static void on_released_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    const struct numbers *ids = &batch->slice.ids;
    for (size_t i = 0; error == NULL && i < ids->count; i++)
        add_to_backlog(batch->stream, ids->items[i]);
    if (error == NULL)
        batch->stream->released_before = ids->count == SLICE_SIZE ? ids->items[SLICE_SIZE - 1] : 0;
    end_batch(batch, error);
}

static void read_released(struct batch *batch)
{
    const struct stream *stream = batch->stream;
    struct release_query query = {stream->request.requester, &stream->reading.feed,
                                  stream->position,          stream->ceiling,
                                  stream->released_before,   SLICE_SIZE};
    releases_list(stream->service->store, &query, &batch->slice.ids, on_released_read, batch);
}

static void on_slice_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    const struct numbers *ids = &batch->slice.ids;
    if (error == NULL) {
        for (size_t i = ids->count; i-- > 0;)
            if (!id_is_imported(ids->items[i]))
                add_to_backlog(stream, ids->items[i]);
        int64_t before = batch->slice_window.before;
        stream->listed = before == ID_MAX ? ID_MAX : before - 1;
        advance_position(stream);
    }
    end_batch(batch, error);
}

static void read_slice(struct batch *batch)
{
    struct stream *stream = batch->stream;
    batch->slice_window = (struct window){.after = stream->listed, .before = ID_MAX};
    feed_index_read_forward(stream->service->store, stream->request.requester,
                            &stream->reading.feed, &batch->slice_window, SLICE_SIZE, &batch->slice,
                            on_slice_read, batch);
}

/* A poll reads newest first, so only its last page can be sent at once. */
static void on_polled(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    struct page *page = &batch->page;
    if (!accept_page(batch, error))
        return;
    stream->ceiling = MIN(stream->ceiling, page->walk.newer);
    if (page_ends_walk(page)) {
        for (size_t i = page->posts.count; i-- > 0;)
            send_new_post(stream, &page->posts.items[i]);
        advance_position(stream);
        end_batch(batch, NULL);
        return;
    }
    if (++batch->pages == POLL_PAGES_MAX || page->cost.index_reads > 0) {
        numbers_fini(&stream->backlog);
        begin_slices(stream);
        end_batch(batch, NULL);
        return;
    }
    for (size_t i = 0; i < page->posts.count; i++)
        add_to_backlog(stream, page->posts.items[i].post->id);
    page_clear(page);
    read_page(batch, on_polled);
}

static void poll_for_posts(struct batch *batch)
{
    struct stream *stream = batch->stream;
    stream->woken = false;
    stream->polled_us = stream->time->now_us;
    batch->page.ceiling = stream->ceiling = stream->time->settled;
    read_page(batch, on_polled);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    if (stream->is_gone) {
        done(context, ERROR(STATUS_NOT_FOUND, "no such feed"));
        return;
    }
    struct batch *batch = mem_new(sizeof *batch);
    batch->stream = stream;
    batch->page.name = stream->request.feed.kind != FEED_HOME ? &stream->request.feed : NULL;
    batch->page.requester = stream->request.requester;
    batch->page.limit = BATCH_SIZE;
    batch->page.ceiling = stream->ceiling;
    batch->page.walk = walk_since(stream->position);
    batch->page.walk.exclude = stream->request.exclude;
    batch->page.walk.keeps_repeats = true; /* a stream leaves out the later ones, as it sends */
    batch->done = done;
    batch->context = context;
    if (stream->reading.follows == NULL)
        read_first_page(batch);
    else if (revisions_are_due(&stream->revisions))
        revise(batch);
    else if (stream->backlog.count > 0)
        read_backlog(batch);
    else if (stream->released_before != 0)
        read_released(batch);
    else if (stream->listed != ID_MAX)
        read_slice(batch);
    else
        poll_for_posts(batch);
}

const struct event_source core_events[] = {
    {"feed", false, open_stream, notice, has_work, work, close_stream},
    {0},
};
