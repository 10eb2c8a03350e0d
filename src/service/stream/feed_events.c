/*
 * A step does the first of these that is due:
 *
 *     open      learn whose posts belong, and where to start
 *     changes   tell some edits and deletions
 *     replay    fetch those since the position from the change logs, where news were missed
 *     backlog   tell some of the posts that the last poll found
 *     poll      walk through what has come since the position
 *
 * Posts go out oldest first, so the position can rise with each. It never passes the settled point
 * that the news had reached when the poll began, and by then every change up to there was told.
 * Posts above it are remembered, so that the next poll does not tell them again.
 */
#include "service/stream/feed_events.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "service/read/read_feed.h"

enum {
    BATCH_SIZE = BUILD_DEPTH,
    IDS_MAX = 10000, /* in the backlog, and told above the position */
    CHANGES_MAX = 1000,
    REPOSTS_KEPT = 32,
    RETRY_US = 500 * 1000,
};

/* A repost that was told, and so changes with its original. */
struct repost {
    int64_t original;
    int64_t author;
    int64_t post;
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct follow_set *reader; /* as of the last step; NULL until it has opened */

    int64_t position;
    int64_t due;     /* there may be posts up to here */
    bool woken;      /* by news that came after the last poll began */
    int64_t ceiling; /* the position once the backlog is told */
    struct numbers told;
    struct numbers backlog; /* newest first */
    bool must_replay;
    struct numbers changes; /* author, post, author, post ... */
    struct repost reposts[REPOSTS_KEPT];
    size_t repost_count; /* ever */

    int64_t told_position;
    int64_t told_us;
    int64_t polled_us;
    int64_t retry_us;
};

struct step {
    struct stream *stream;
    struct page page;
    size_t picked;
    struct changed_bodies replayed;
    done_fn *done;
    void *context;
};

struct stream *stream_new(struct service *service, const struct stream_request *request,
                          const struct stream_time *time)
{
    struct stream *stream = mem_new(sizeof *stream);
    *stream = (struct stream){
        .service = service,
        .request = *request,
        .time = time,
        .position = request->resumes ? request->position : time->settled,
        .must_replay = request->resumes,
        .told_position = -1,
    };
    return stream;
}

void stream_free(struct stream *stream)
{
    cached_release(stream->reader);
    numbers_fini(&stream->told);
    numbers_fini(&stream->backlog);
    numbers_fini(&stream->changes);
    free(stream);
}

/* Hearing. ------------------------------------------------------------------------------------- */

static void wake(struct stream *stream)
{
    stream->due = MAX(stream->due, stream->time->horizon);
    stream->woken = true;
}

static void note_change(struct stream *stream, int64_t author, int64_t post)
{
    if (stream->changes.count / 2 >= CHANGES_MAX) {
        stream->must_replay = true;
        return;
    }
    numbers_add(&stream->changes, author);
    numbers_add(&stream->changes, post);
}

static void hear_changes(struct stream *stream, const struct change_summary *summary)
{
    const struct numbers *authors = &stream->reader->authors;
    const struct numbers *changes = &summary->changes;
    if (numbers_intersect(&summary->changed_authors, authors))
        for (size_t i = 0; i < changes->count; i += 2)
            if (numbers_contain(authors, changes->items[i]))
                note_change(stream, changes->items[i], changes->items[i + 1]);
    for (size_t i = 0; changes->count > 0 && i < MIN(stream->repost_count, REPOSTS_KEPT); i++)
        if (numbers_contain(&summary->changed_posts, stream->reposts[i].original))
            note_change(stream, stream->reposts[i].author, stream->reposts[i].post);
}

void stream_hear(struct stream *stream, const struct change_summary *summary)
{
    if (stream->reader == NULL)
        return;
    if (summary == NULL || change_summary_has_posts_for(summary, stream->request.user.number,
                                                        &stream->reader->authors))
        wake(stream);
    if (summary == NULL)
        stream->must_replay = true;
    else
        hear_changes(stream, summary);
}

static bool heartbeat_is_due(const struct stream *stream)
{
    int64_t interval_us = 1000 * stream->service->process->settings->api.heartbeat_ms;
    return stream->time->now_us - stream->told_us >= interval_us;
}

/* A post is in the news before it is delivered, so one poll may not find it. */
static bool poll_is_due(const struct stream *stream)
{
    const struct stream_time *time = stream->time;
    return stream->position < stream->due && (stream->woken || time->settled >= stream->due ||
                                              time->now_us - stream->polled_us >= RETRY_US);
}

bool stream_has_work(const struct stream *stream)
{
    return stream->time->now_us >= stream->retry_us &&
           (stream->reader == NULL || stream->must_replay || stream->changes.count > 0 ||
            stream->backlog.count > 0 || poll_is_due(stream) || heartbeat_is_due(stream));
}

/* Telling. ------------------------------------------------------------------------------------- */

static void tell(struct stream *stream, enum stream_event_kind kind, int64_t post,
                 const struct visible_post *shown)
{
    metrics_add(METRIC_STREAM_EVENTS, post != 0);
    stream->told_position = stream->position;
    stream->told_us = stream->time->now_us;
    struct stream_event event = {kind, stream->position, post, shown};
    stream->request.on_event(stream->request.context, &event);
}

static void tell_post(struct stream *stream, const struct visible_post *shown)
{
    const struct rendered_post *post = shown->post;
    if (!numbers_insert(&stream->told, post->id))
        return;
    if (shown->original != NULL)
        stream->reposts[stream->repost_count++ % REPOSTS_KEPT] =
            (struct repost){post->repost_of, post->author, post->id};
    stream->position = MAX(stream->position, MIN(post->id, stream->ceiling));
    tell(stream, EVENT_POST, post->id, shown);
}

static void end_batch_of_posts(struct stream *stream)
{
    if (stream->backlog.count == 0) {
        numbers_fini(&stream->backlog);
        stream->position = MAX(stream->position, stream->ceiling);
    }
    numbers_drop_through(&stream->told, stream->position);
}

/* Steps. --------------------------------------------------------------------------------------- */

static void end_step(struct step *step, const struct error *error)
{
    static const struct error behind = {STATUS_OVERLOADED, "delivery is too far behind"};
    struct stream *stream = step->stream;
    bool has_opened = stream->reader != NULL;
    if (error != NULL)
        stream->retry_us = stream->time->now_us + RETRY_US;
    if (has_opened && (stream->told_position != stream->position || heartbeat_is_due(stream)))
        tell(stream, EVENT_HEARTBEAT, 0, NULL);
    page_fini(&step->page);
    numbers_fini(&step->replayed.posts);
    step->done(step->context, !has_opened ? error : stream->told.count > IDS_MAX ? &behind : NULL);
    free(step);
}

static bool have_same_authors(const struct follow_set *a, const struct follow_set *b)
{
    return a == b ||
           (a->authors.count == b->authors.count &&
            memcmp(a->authors.items, b->authors.items, a->authors.count * sizeof(int64_t)) == 0);
}

/* Ends the step unless the page is whole. News of a new followee's posts may have gone by. */
static bool accept_page(struct step *step, const struct error *error)
{
    static const struct error partial = {STATUS_UNAVAILABLE, "a server has not been heard from"};
    struct stream *stream = step->stream;
    if (error != NULL || step->page.partial) {
        end_step(step, error != NULL ? error : &partial);
        return false;
    }
    if (stream->reader == NULL || !have_same_authors(stream->reader, step->page.reader))
        wake(stream);
    cached_release(stream->reader);
    stream->reader = cached_hold(step->page.reader);
    return true;
}

static void read_page(struct step *step, done_fn *on_page)
{
    read_feed(step->stream->service, &step->stream->request.user, &step->page, on_page, step);
}

/* A new stream begins with what comes after it, so what shows already counts as told. */
static void on_opened(void *context, const struct error *error)
{
    struct step *step = context;
    const struct visible_posts *posts = &step->page.posts;
    if (!accept_page(step, error))
        return;
    for (size_t i = 0; !step->stream->request.resumes && i < posts->count; i++)
        numbers_insert(&step->stream->told, posts->items[i].post->id);
    end_step(step, NULL);
}

static void on_replayed(void *context, const struct error *error)
{
    struct step *step = context;
    struct stream *stream = step->stream;
    struct numbers *changes = &step->replayed.posts;
    stream->must_replay |= error != NULL;
    if (error == NULL && (step->replayed.incomplete || changes->count / 2 >= CHANGES_MAX)) {
        stream->changes.count = 0;
        tell(stream, EVENT_REFRESH, 0, NULL);
    } else if (error == NULL) {
        for (size_t i = 0; i < changes->count; i++)
            numbers_add(&stream->changes, changes->items[i]);
    }
    end_step(step, error);
}

static void replay(struct step *step)
{
    struct stream *stream = step->stream;
    stream->must_replay = false;
    tick_read_changed_bodies(stream->service->store, stream->position, &stream->reader->authors,
                             CHANGES_MAX, &step->replayed, on_replayed, step);
}

static void on_changes_read(void *context, const struct error *error)
{
    struct step *step = context;
    struct stream *stream = step->stream;
    const struct visible_posts *posts = &step->page.posts;
    if (!accept_page(step, error))
        return;
    for (size_t i = 0, shown = 0; i < step->picked; i++) {
        int64_t author = stream->changes.items[2 * i];
        int64_t post = stream->changes.items[2 * i + 1];
        if (shown < posts->count && posts->items[shown].post->id == post)
            tell(stream, EVENT_EDIT, post, &posts->items[shown++]);
        else if (numbers_contain(&stream->reader->authors, author))
            tell(stream, EVENT_DELETE, post, NULL);
    }
    numbers_drop_first(&stream->changes, 2 * step->picked);
    end_step(step, NULL);
}

static void read_changes(struct step *step)
{
    const struct numbers *changes = &step->stream->changes;
    step->picked = MIN(changes->count / 2, BATCH_SIZE);
    step->page.walk.exclude = 0; /* a post that is left out would pass for a deleted one */
    for (size_t i = 0; i < step->picked; i++)
        numbers_add(&step->page.picked, changes->items[2 * i + 1]);
    read_page(step, on_changes_read);
}

static void on_backlog_read(void *context, const struct error *error)
{
    struct step *step = context;
    struct stream *stream = step->stream;
    if (!accept_page(step, error))
        return;
    for (size_t i = 0; i < step->page.posts.count; i++)
        tell_post(stream, &step->page.posts.items[i]);
    stream->backlog.count -= step->picked;
    end_batch_of_posts(stream);
    end_step(step, NULL);
}

static void read_backlog(struct step *step)
{
    const struct numbers *backlog = &step->stream->backlog;
    step->picked = MIN(backlog->count, BATCH_SIZE);
    for (size_t i = 1; i <= step->picked; i++)
        numbers_add(&step->page.picked, backlog->items[backlog->count - i]);
    read_page(step, on_backlog_read);
}

/* Where the backlog is full, its newest half is left to the next poll. */
static void add_to_backlog(struct stream *stream, int64_t post)
{
    if (numbers_contain(&stream->told, post))
        return;
    if (stream->backlog.count == IDS_MAX) {
        stream->due = MAX(stream->due, stream->ceiling);
        stream->ceiling = MIN(stream->ceiling, stream->backlog.items[IDS_MAX / 2 - 1] - 1);
        numbers_drop_first(&stream->backlog, IDS_MAX / 2);
    }
    numbers_add(&stream->backlog, post);
}

/* A poll reads newest first, so only its last page can be told at once. */
static void on_polled(void *context, const struct error *error)
{
    struct step *step = context;
    struct stream *stream = step->stream;
    struct page *page = &step->page;
    if (error != NULL || page->partial)
        numbers_fini(&stream->backlog);
    if (!accept_page(step, error))
        return;
    stream->ceiling = MIN(stream->ceiling, page->walk.newer);
    if (window_is_empty(&page->walk.window)) {
        for (size_t i = page->posts.count; i-- > 0;)
            tell_post(stream, &page->posts.items[i]);
        end_batch_of_posts(stream);
        end_step(step, NULL);
        return;
    }
    for (size_t i = 0; i < page->posts.count; i++)
        add_to_backlog(stream, page->posts.items[i].post->id);
    page_clear(page);
    read_page(step, on_polled);
}

static void poll_for_posts(struct step *step)
{
    struct stream *stream = step->stream;
    stream->woken = false;
    stream->polled_us = stream->time->now_us;
    stream->ceiling = stream->time->settled;
    read_page(step, on_polled);
}

void stream_step(struct stream *stream, done_fn *done, void *context)
{
    struct step *step = mem_new(sizeof *step);
    step->stream = stream;
    step->page.limit = BATCH_SIZE;
    step->page.walk = walk_since(stream->position);
    step->page.walk.exclude = stream->request.exclude;
    step->done = done;
    step->context = context;
    if (stream->reader == NULL)
        read_page(step, on_opened);
    else if (stream->changes.count > 0)
        read_changes(step);
    else if (stream->must_replay)
        replay(step);
    else if (stream->backlog.count > 0)
        read_backlog(step);
    else
        poll_for_posts(step);
}
