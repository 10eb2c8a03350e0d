/*
 * The stream reads a watched post again whenever it may have changed, and sends how it differs from
 * the last reading. The first reading is compared with the post as it was published.
 */
#include "service/stream/watch_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/id.h"
#include "service/read/complete_posts.h"
#include "service/read/read_feed.h"

enum {
    GAP_US = 500 * 1000 /* between readings, so that a popular post makes few events */
};

struct watched {
    bool is_due;
    bool is_gone;
    uint64_t body; /* digests of what was sent, or 0 */
    uint64_t counts;
    int64_t original; /* of a plain repost, which shows its counts */
};

struct watch {
    struct service *service;
    struct stream_request request;
    const struct stream_time *time;
    struct numbers ids;
    struct numbers counted; /* those, and the originals of plain reposts */
    struct numbers causes;  /* the posts, users and groups that decide how they show */
    bool is_due;
    bool has_lost_some;
    int64_t due_at; /* a settled point at which all are due, or ID_MAX */
    int64_t next_us;
    bool is_reading;
    struct numbers meanwhile; /* the causes that have come during a reading */
    struct watched posts[];   /* for each id */
};

static void mark_all(struct watch *watch)
{
    watch->is_due = true;
    for (size_t i = 0; i < watch->ids.count; i++)
        watch->posts[i].is_due = true;
}

static void *open_watch(struct service *service, const struct stream_request *request,
                        const struct stream_time *time)
{
    const struct numbers *ids = request->watched;
    struct watch *watch = mem_new(sizeof *watch + ids->count * sizeof *watch->posts);
    *watch = (struct watch){service, *request, time, .due_at = ID_MAX};
    for (size_t i = 0; i < ids->count; i++) {
        numbers_add(&watch->ids, ids->items[i]);
        numbers_add(&watch->counted, ids->items[i]);
        numbers_add(&watch->causes, ids->items[i]);
    }
    mark_all(watch);
    return watch;
}

static void close_watch(void *state)
{
    struct watch *watch = state;
    numbers_fini(&watch->ids);
    numbers_fini(&watch->counted);
    numbers_fini(&watch->causes);
    free(watch);
}

/* Noticing. ------------------------------------------------------------------------------------ */

static void mark_recounted(struct watch *watch, const struct numbers *recounted)
{
    watch->is_due = true;
    for (size_t i = 0; i < watch->ids.count; i++)
        watch->posts[i].is_due |= numbers_contain(recounted, watch->ids.items[i]) ||
                                  numbers_contain(recounted, watch->posts[i].original);
}

static bool may_bring_back(const struct watch *watch, const struct change_summary *changes)
{
    for (size_t i = 0; watch->has_lost_some && i < watch->causes.count; i++)
        if (change_summary_has(changes, CHANGE_ACCOUNT_STATUS, watch->causes.items[i]))
            return true;
    return false;
}

/* A follow set is replaced only by an outbox job, so all are read again once that has run. */
static void notice(void *state, const struct change_summary *changes)
{
    struct watch *watch = state;
    if (changes == NULL ||
        change_summary_has(changes, CHANGE_RELATIONS, watch->request.user.number)) {
        watch->due_at = watch->time->horizon;
        mark_all(watch);
        return;
    }
    if (changes->recounts_all || numbers_intersect(&changes->causes, &watch->causes) ||
        may_bring_back(watch, changes))
        mark_all(watch);
    else if (numbers_intersect(&changes->recounted, &watch->counted))
        mark_recounted(watch, &changes->recounted);
    for (size_t i = 0; watch->is_reading && i < changes->causes.count; i++)
        numbers_add(&watch->meanwhile, changes->causes.items[i]);
    for (size_t i = 0; watch->is_reading && i < changes->recounted.count; i++)
        numbers_add(&watch->meanwhile, changes->recounted.items[i]);
}

static bool has_work(const void *state)
{
    const struct watch *watch = state;
    return watch->time->now_us >= watch->next_us &&
           (watch->is_due || watch->time->settled >= watch->due_at);
}

/* A cause that is new to the watch may have changed before it was known to matter. */
static void add_cause(struct watch *watch, int64_t cause)
{
    if (cause != 0 && numbers_insert(&watch->causes, cause) &&
        numbers_contain(&watch->meanwhile, cause))
        mark_all(watch);
}

static void add_causes(struct watch *watch, const struct rendered_post *post)
{
    const struct outline *links = post->links;
    int64_t causes[] = {post->author,
                        links->repost_of,
                        links->thread.root,
                        links->thread.parent_author,
                        links->thread.root_author,
                        links->traits.group};
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        add_cause(watch, causes[i]);
}

/* Reading. ------------------------------------------------------------------------------------- */

static step_fn load_reader, filter, complete, send_differences;
static step_fn *const steps[] = {load_reader, filter, complete, send_differences, NULL};

struct reading_op {
    struct steps steps;
    struct watch *watch;
    struct numbers ids;
    struct page reader;
    struct visibility_filter filter;
    done_fn *done;
    void *context;
};

static void load_reader(void *context)
{
    struct reading_op *op = context;
    const struct stream_request *request = &op->watch->request;
    op->reader.requester = request->requester;
    op->reader.posts.with = request->with;
    read_feed(op->watch->service, &(struct actor){.user = request->user}, &op->reader,
              AWAIT(&op->steps));
}

static void filter(void *context)
{
    struct reading_op *op = context;
    op->filter.viewer = viewer_of(&(struct actor){.user = op->watch->request.user});
    op->filter.viewer.follows = op->reader.follows;
    op->filter.mutes_quoted = true; /* the client may be showing the post in a feed */
    filter_visible(op->watch->service, &op->filter, op->ids.items, op->ids.count,
                   AWAIT(&op->steps));
}

/* A post that does not show has causes too, by which it may come back. */
static void learn_from_stored(struct reading_op *op)
{
    numbers_sort(&op->watch->meanwhile);
    for (size_t i = 0; i < op->ids.count; i++)
        if (filter_stored_post(&op->filter, i) != NULL)
            add_causes(op->watch, filter_stored_post(&op->filter, i));
}

static void complete(void *context)
{
    struct reading_op *op = context;
    struct visible_posts *posts = &op->reader.posts;
    learn_from_stored(op);
    for (size_t i = 0; i < op->ids.count; i++)
        posts->count += filter_take_visible(&op->filter, i, &posts->items[posts->count]);
    complete_posts(op->watch->service, &op->filter.viewer, &op->reader.own, posts,
                   AWAIT(&op->steps));
}

static uint64_t digest_of_body(const struct visible_post *visible)
{
    const struct rendered_post *original = visible->original;
    uint64_t seed = original != NULL ? XXH3_64bits(original->json, original->size) : 0;
    return XXH3_64bits_withSeed(visible->post->json, visible->post->size, seed);
}

static void send_post(struct reading_op *op, struct watched *watched, size_t index)
{
    const struct stream_request *request = &op->watch->request;
    struct visible_posts *posts = &op->reader.posts;
    const struct visible_post *visible = &posts->items[index];
    bool is_quote = visible->post->links->repost_of != 0 && !visible->post->plain;
    uint64_t body = digest_of_body(visible);
    bool has_new_body =
        watched->is_gone ||
        (watched->body != 0 ? watched->body != body : visible->post->revised || is_quote);
    struct buf json = {0};
    visible_posts_render_counts(posts, index, &json);
    uint64_t counts = XXH3_64bits(json.data, json.size);
    if (has_new_body) {
        json.size = 0;
        visible_posts_open(posts, index, &json);
        buf_add_string(&json, "}");
        stream_send_profiles(request, &posts->profiles);
        stream_send(request, "update", &json);
    } else if (counts != watched->counts) {
        stream_send(request, "counts", &json);
    }
    buf_fini(&json);
    watched->is_gone = false;
    watched->body = body;
    watched->counts = counts;
}

static void learn_from(struct watch *watch, struct watched *watched,
                       const struct visible_post *visible)
{
    if (visible->original != NULL)
        add_causes(watch, visible->original);
    if (visible->post->plain) {
        watched->original = visible->post->links->repost_of;
        numbers_insert(&watch->counted, watched->original);
    }
    if (visible_post_subject(visible)->partial)
        watch->is_due = watched->is_due = true;
}

static void send_differences(void *context)
{
    struct reading_op *op = context;
    struct watch *watch = op->watch;
    const struct visible_posts *posts = &op->reader.posts;
    numbers_sort(&watch->meanwhile);
    for (size_t i = 0, visible = 0; i < op->ids.count; i++) {
        int64_t id = op->ids.items[i];
        struct watched *watched = &watch->posts[numbers_rank(&watch->ids, id)];
        if (visible < posts->count && posts->items[visible].post->id == id) {
            learn_from(watch, watched, &posts->items[visible]);
            send_post(op, watched, visible++);
        } else if (!watched->is_gone) {
            struct buf json = {0};
            buf_printf(&json, "{\"id\":\"%" PRId64 "\"}", id);
            stream_send(&watch->request, "gone", &json);
            watched->is_gone = watch->has_lost_some = true;
            watched->is_due = watch->is_due = true; /* it may have come back meanwhile */
        }
    }
}

/* Like the feed, it stays open during an outage and catches up afterwards. */
static void end(void *context, const struct error *error)
{
    struct reading_op *op = context;
    struct watch *watch = op->watch;
    if (error != NULL)
        mark_all(watch);
    watch->is_reading = false;
    numbers_fini(&watch->meanwhile);
    numbers_fini(&op->ids);
    filter_fini(&op->filter);
    page_fini(&op->reader);
    op->done(op->context, NULL);
    free(op);
}

static void work(void *state, done_fn *done, void *context)
{
    struct watch *watch = state;
    struct reading_op *op = mem_new(sizeof *op);
    op->watch = watch;
    op->done = done;
    op->context = context;
    if (watch->time->settled >= watch->due_at) {
        watch->due_at = ID_MAX;
        mark_all(watch);
    }
    for (size_t i = 0; i < watch->ids.count; i++) {
        if (watch->posts[i].is_due)
            numbers_add(&op->ids, watch->ids.items[i]);
        watch->posts[i].is_due = false;
    }
    watch->is_due = false;
    watch->is_reading = true;
    watch->next_us = watch->time->now_us + GAP_US;
    steps_run(&op->steps, steps, end, op);
}

const struct event_source watch_events = {"watch",  true, open_watch,          notice,
                                          has_work, work, .close = close_watch};
