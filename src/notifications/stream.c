/*
 * GET /feed/stream?also=notifications. The stream reads the first page whenever that may have
 * changed, as a client would, and sends how it differs from the last one.
 */
#include "notifications/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/id.h"
#include "notifications/render.h"

enum {
    LAGGING_GAP_US = 1000 * 1000
};

struct sent {
    int64_t id;
    int64_t position;
    uint64_t digest;
};

struct stream {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    bool is_due;
    int64_t due_at; /* a settled point, or ID_MAX */
    bool is_reading;
    struct numbers meanwhile; /* posts and users that have changed during the read */

    /* Of the last read. */
    bool has_read;
    int64_t read_us;
    int64_t unseen;
    int64_t newest;
    int64_t lowest;         /* its page had all notifications down to this position */
    struct buf sent;        /* a struct sent for each */
    struct numbers watched; /* the posts and users that it has looked at */
    struct numbers absent;  /* the users among them who did not show */
};

struct batch {
    struct stream *stream;
    struct bell bell;
    done_fn *done;
    void *context;
};

static void *open_stream(struct service *service, const struct stream_request *request,
                         const struct stream_time *time)
{
    struct stream stream = {service, *request, time, .is_due = true, .due_at = ID_MAX};
    return mem_copy(&stream, sizeof stream);
}

static void close_stream(void *state)
{
    struct stream *stream = state;
    buf_fini(&stream->sent);
    numbers_fini(&stream->watched);
    numbers_fini(&stream->absent);
    free(stream);
}

static bool concerns(const struct stream *stream, const struct change_summary *changes)
{
    if (changes == NULL || changes->lacks_changes ||
        change_summary_has(changes, CHANGE_INBOX, stream->request.user.number) ||
        numbers_intersect(&changes->causes, &stream->watched))
        return true;
    for (size_t i = 1; i < changes->changes.count; i += 2)
        if (numbers_contain(&stream->watched, changes->changes.items[i]))
            return true;
    for (size_t i = 0; i < stream->absent.count; i++)
        if (change_summary_has(changes, CHANGE_ACCOUNT_STATUS, stream->absent.items[i]))
            return true;
    return false;
}

/* A follow set is replaced only by the outbox job, so a change of relations is read again after it.
 */
static void notice(void *state, const struct change_summary *changes)
{
    struct stream *stream = state;
    if (changes == NULL ||
        change_summary_has(changes, CHANGE_RELATIONS, stream->request.user.number)) {
        stream->is_due = true;
        stream->due_at = stream->time->horizon;
    }
    stream->is_due = stream->is_due || concerns(stream, changes);
    for (size_t i = 0; stream->is_reading && changes != NULL && i < changes->causes.count; i++)
        numbers_add(&stream->meanwhile, changes->causes.items[i]);
}

/* While delivery lags, nothing tells of a like that was taken back. */
static bool has_work(const void *state)
{
    const struct stream *stream = state;
    const struct stream_time *time = stream->time;
    return stream->is_due || time->settled >= stream->due_at ||
           (time->listeners_lag && stream->unseen > 0 &&
            time->now_us - stream->read_us >= LAGGING_GAP_US);
}

/* Sending. ------------------------------------------------------------------------------------- */

/* Being seen is left out, since the event `unseen` tells of that. */
static uint64_t digest_of(const struct bell *bell, size_t index)
{
    const struct notification *item = &bell->items[index];
    int64_t numbers[3 + MEMBERS_NAMED] = {item->notice.position, item->notice.is_read,
                                          bell->details[index].count};
    for (size_t i = 0; i < item->group.member_count; i++)
        numbers[3 + i] = item->group.members[i].user;
    return XXH3_64bits(numbers, sizeof numbers);
}

static const struct sent *find_sent(const struct buf *all, int64_t id)
{
    const struct sent *sent = (void *)all->data;
    for (size_t i = 0; i < all->size / sizeof *sent; i++)
        if (sent[i].id == id)
            return &sent[i];
    return NULL;
}

/* One that has only moved up into the page, as others left it, is no news. */
static bool is_news(const struct stream *stream, const struct sent *now)
{
    if (!stream->has_read)
        return stream->request.resumes;
    const struct sent *before = find_sent(&stream->sent, now->id);
    return before != NULL ? before->digest != now->digest : now->position >= stream->lowest;
}

static void send_differences(struct stream *stream, struct bell *bell)
{
    struct buf page = {0};
    struct buf data = {0};
    for (size_t i = bell->count; i-- > 0;) {
        struct sent now = {bell->items[i].group.id, bell->items[i].notice.position,
                           digest_of(bell, i)};
        if (is_news(stream, &now) && notification_render(bell, i, &data)) {
            stream_send_profiles(&stream->request, &bell->reader.posts.profiles);
            stream_send(&stream->request, "notification", &data);
        }
        buf_add(&page, &now, sizeof now);
    }
    const struct sent *before = (void *)stream->sent.data;
    stream->lowest = bell->walk.window.before;
    for (size_t i = 0; i < stream->sent.size / sizeof *before; i++) {
        if (before[i].position < stream->lowest || find_sent(&page, before[i].id) != NULL)
            continue;
        buf_printf(&data, "{\"id\":\"%" PRId64 "\"}", before[i].id);
        stream_send(&stream->request, "withdraw", &data);
    }
    if (!stream->has_read || stream->unseen != bell->unseen) {
        buf_printf(&data, "{\"unseen\":%" PRId64 "}", bell->unseen);
        stream_send(&stream->request, "unseen", &data);
    }
    buf_fini(&stream->sent);
    stream->sent = page;
}

static void watch(struct stream *stream, const struct bell *bell)
{
    const struct group *groups = (void *)bell->groups.loaded.data;
    struct numbers shown = {0};
    for (size_t i = 0; i < group_walk_count(&bell->groups); i++) {
        const struct group *group = &group_walk_found(&bell->groups)[i].group;
        for (size_t n = 0; n < group->member_count; n++)
            numbers_insert(&shown, group->members[n].user);
    }
    stream->watched.count = stream->absent.count = 0;
    for (size_t i = 0; i < bell->groups.loaded.size / sizeof *groups; i++) {
        numbers_add(&stream->watched, groups[i].subject);
        for (size_t n = 0; n < groups[i].member_count; n++)
            numbers_add(numbers_contain(&shown, groups[i].members[n].user) ? &stream->watched
                                                                           : &stream->absent,
                        groups[i].members[n].user);
    }
    for (size_t i = 0; i < shown.count; i++)
        numbers_add(&stream->watched, shown.items[i]);
    numbers_sort(&stream->watched);
    numbers_sort(&stream->absent);
    numbers_fini(&shown);

    numbers_sort(&stream->meanwhile);
    stream->is_due |= numbers_intersect(&stream->meanwhile, &stream->watched);
}

static void read_page(struct batch *batch, size_t limit);

static void on_read(void *context, const struct error *error)
{
    struct batch *batch = context;
    struct stream *stream = batch->stream;
    struct bell *bell = &batch->bell;
    if (error == NULL && stream->has_read && bell->limit < PAGE_LIMIT_MAX &&
        bell->walk.window.before > stream->newest) {
        bell_fini(bell);
        read_page(batch, PAGE_LIMIT_MAX); /* the whole page is new */
        return;
    }
    if (error == NULL) {
        send_differences(stream, bell);
        watch(stream, bell);
        stream->has_read = true;
        stream->unseen = bell->unseen;
        stream->newest = bell->walk.newer;
    }
    stream->is_reading = false;
    numbers_fini(&stream->meanwhile);
    bell_fini(bell);
    batch->done(batch->context, error);
    free(batch);
}

static void read_page(struct batch *batch, size_t limit)
{
    const struct stream_request *request = &batch->stream->request;
    batch->bell = (struct bell){request->user, request->requester, limit, .walk = walk_from_top()};
    batch->bell.reader.posts.with = request->with;
    read_bell(batch->stream->service, &batch->bell, on_read, batch);
}

static void work(void *state, done_fn *done, void *context)
{
    struct stream *stream = state;
    stream->is_due = false;
    stream->is_reading = true;
    stream->read_us = stream->time->now_us;
    if (stream->time->settled >= stream->due_at)
        stream->due_at = ID_MAX;
    struct batch *batch = mem_new(sizeof *batch);
    batch->stream = stream;
    batch->done = done;
    batch->context = context;
    read_page(batch, PAGE_LIMIT_DEFAULT);
}

const struct event_source notification_source = {
    "notifications", true, open_stream, notice, has_work, work, .close = close_stream};
