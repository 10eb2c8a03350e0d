/*
 * A page of any feed. The view is taken first, so every post up to its settled point is in
 * what the later steps read. When all is warm, only read_timeline leaves the process.
 *
 * One request rebuilds a missing timeline, and the others, in any process, ask Redis again until it
 * is there. They never use the builder's own reading, which may be older than their last write.
 * Where the timeline cannot be had or trusted, the page comes from the indexes alone.
 *
 * The other cached feeds read the timeline too. Its build id vouches for the reader's follow set
 * and state, and it has their own posts before any tick has told of them.
 */
#include "service/read/read_feed.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "service/read/assemble_page.h"
#include "service/read/newest_posts.h"
#include "service/read/open_feed.h"

enum {
    TICK_WAIT_MS = 250,
    PAUSE_MAX_MS = 32,
};

static step_fn take_view, read_timeline, check_timeline, load_reader, check_reader,
    rebuild_timeline, store_timeline, open_named, assemble;
static step_fn *const steps[] = {
    take_view,      read_timeline,    check_timeline, load_reader,
    check_reader,   rebuild_timeline, /* these two, only if it was missing */
    store_timeline, open_named,       assemble,       NULL,
};

struct operation {
    struct steps steps;
    struct service *service;
    struct actor actor;
    struct page *page;
    done_fn *done;
    void *context;

    struct lio_timer pause;
    int64_t paused_ms;
    struct view_state view;
    bool distrusts_timeline;
    bool has_timeline; /* a real one, whose build id can vouch for what is cached */
    struct error redis_failure;
    struct timeline_read cached;
    int64_t key_created_us; /* or a little later */
    struct follow_set_load follows;
    struct page_assembly *assembly; /* large, so it is made only once Redis has answered */
};

static done_fn end;

void read_feed(struct service *service, const struct actor *actor, struct page *page, done_fn *done,
               void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->actor = *actor;
    op->page = page;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void pause_before(struct operation *op, step_fn *step, int64_t pause_ms)
{
    op->paused_ms += pause_ms;
    lio_timer_start(op->service->loop, &op->pause, (uint64_t)pause_ms, steps_wake,
                    steps_wait(&op->steps));
    steps_jump(&op->steps, step);
}

static void begin_again_soon(struct operation *op)
{
    pause_before(op, take_view, MIN(op->paused_ms + 1, PAUSE_MAX_MS));
}

static bool is_cached(const struct operation *op)
{
    const struct feed_name *name = op->page->name;
    return name == NULL || (feed_kind_is_cached(name->kind) && !op->actor.is_app);
}

static void take_view(void *context)
{
    struct operation *op = context;
    struct process *process = op->service->process;
    const struct walk *walk = &op->page->walk;
    bool marked;
    op->view = view_read_for(process->view, op->actor.user.number, &marked);
    op->page->posts.kinds = op->view.live.reaction_kinds;

    /* An earlier page, perhaps from another process, has vouched for more than this one knows. */
    bool behind = walk->begun && op->view.settled < walk->newer;
    bool needs_tick = is_cached(op) ? behind || op->view.stale : behind && walk->window.polling;
    if (needs_tick && !op->view.failing && op->paused_ms < TICK_WAIT_MS) {
        process->ask_for_tick(process->ticker);
        begin_again_soon(op);
    } else if (!is_cached(op)) {
        op->cached.state = TIMELINE_READY;
        op->cached.timeline.list.floor = ID_MAX;
        op->assembly = mem_new(sizeof *op->assembly);
        pause_before(op, open_named, 0);
    } else if (behind || marked) {
        op->distrusts_timeline = true;
        pause_before(op, check_timeline, 0); /* a refusal must not end the read within its call */
    }
}

/* An anonymous reader has an empty timeline, and all such readers share one follow set. */
static void read_timeline(void *context)
{
    struct operation *op = context;
    if (!actor_is_user(&op->actor)) {
        op->cached.state = TIMELINE_READY;
        pause_before(op, check_timeline, 0);
        return;
    }
    op->cached.user = op->actor.user.number;
    op->cached.epoch = op->view.epoch;
    op->cached.idle_ms = op->view.live.timeline_idle_ms;
    steps_tolerate(&op->steps, &op->redis_failure);
    timelines_read(op->service->timelines, &op->cached, AWAIT(&op->steps));
}

/* A build id that no timeline has makes the follow set come from PostgreSQL too. */
static void go_without_timeline(struct timeline_read *cached)
{
    cached->state = TIMELINE_READY;
    cached->timeline.list.floor = ID_MAX;
    randombytes_buf(&cached->timeline.build_id, sizeof cached->timeline.build_id);
}

/* A page that will need PostgreSQL is admitted or refused here, before more is spent on it. */
static void check_timeline(void *context)
{
    struct operation *op = context;
    enum timeline_state state = op->cached.state;
    bool unusable = op->distrusts_timeline || op->redis_failure.status != STATUS_OK;
    bool cold = unusable || state == TIMELINE_MISSING || state == TIMELINE_TO_BUILD;
    if (cold && steps_fail(&op->steps, page_admit_as_cold(op->service, op->page)))
        return;

    op->has_timeline = !unusable;
    if (unusable) {
        go_without_timeline(&op->cached);
    } else if (state == TIMELINE_MISSING) {
        steps_tolerate(&op->steps, &op->redis_failure);
        timelines_open(&op->cached, AWAIT(&op->steps));
        steps_jump(&op->steps, check_timeline);
    } else if (state == TIMELINE_BEING_BUILT) {
        if (op->paused_ms < op->service->process->settings->api.timeout_ms)
            begin_again_soon(op);
        else
            steps_fail(&op->steps, ERROR(STATUS_OVERLOADED, "this feed is still being rebuilt"));
    } else if (state == TIMELINE_TO_BUILD) {
        op->key_created_us = clock_steady_us();
        op->service->process->ask_for_tick(op->service->process->ticker);
    }
}

/* The timeline's last ids are most of a first page, and can be on their way beside the reader. */
static void prefetch_page(const struct operation *op)
{
    struct process *process = op->service->process;
    const struct numbers *ids = &op->cached.timeline.list.ids;
    size_t count = MIN(ids->count, op->page->limit);
    int64_t key = follow_set_key(op->actor.user.number, op->cached.timeline.build_id);
    cache_prefetch(process->readers, &key, 1);
    if (count > 0 && op->page->name == NULL && !op->page->walk.begun)
        cache_prefetch(process->posts, ids->items + ids->count - count, count);
}

static void load_reader(void *context)
{
    struct operation *op = context;
    prefetch_page(op);
    op->assembly = mem_new(sizeof *op->assembly);
    follow_set_load(op->service, &op->follows, op->actor.user.number, op->cached.timeline.build_id,
                    AWAIT(&op->steps));
    if (op->has_timeline && ((op->page->posts.with & WITH_OWN) || op->page->wants_own_state))
        own_state_open(op->service, &op->page->own, op->actor.user.number, &op->cached.timeline,
                       &op->page->posts.kinds, AWAIT(&op->steps));
}

static void check_reader(void *context)
{
    struct operation *op = context;
    struct error collision;
    const struct follow_set *follows = op->page->follows = op->follows.result;
    op->page->feed = (struct feed){FEED_HOME, follows->authors, follows->sources, 0};
    steps_fail(&op->steps, user_check_stored_name(&op->actor.user, follows->name, &collision));
    if (op->cached.state != TIMELINE_TO_BUILD)
        steps_jump(&op->steps, open_named);
}

static void rebuild_timeline(void *context)
{
    struct operation *op = context;
    crash_point("rebuild.key_created");
    op->cached.timeline.built = op->view.settled;
    op->assembly->from_index = true;
    steps_tolerate(&op->steps, &op->assembly->failure);
    newest_posts_read(op->service, &op->view, op->key_created_us, op->page,
                      &op->cached.timeline.list, AWAIT(&op->steps));
}

/* What was read is right for this request, whatever has become of the key since. */
static void store_timeline(void *context)
{
    struct operation *op = context;
    if (op->assembly->failure.status != STATUS_OK)
        return;
    crash_point("rebuild.index_read");
    metrics_add(METRIC_REBUILDS, 1);
    op->page->cost.redis_round_trips++;
    op->cached.state = TIMELINE_READY;
    steps_tolerate(&op->steps, &op->redis_failure);
    timelines_finish(op->service->timelines, op->actor.user.number, &op->cached.timeline,
                     op->view.live.timeline_cap, AWAIT(&op->steps));
}

static void drop_timeline(struct operation *op)
{
    op->cached.state = TIMELINE_MISSING;
    timelines_drop(op->service->timelines, op->actor.user.number, service_ignore, NULL);
}

static void open_named(void *context)
{
    struct operation *op = context;
    const struct page_assembly *assembly = op->assembly;
    if (assembly->from_index &&
        (assembly->failure.status != STATUS_OK || op->redis_failure.status != STATUS_OK))
        drop_timeline(op); /* so that nobody waits for a build that has failed */
    if (op->page->name != NULL)
        open_feed(op->service, &op->actor, op->cached.timeline.build_id, op->page,
                  AWAIT(&op->steps));
}

/* Of the timeline, another feed needs only what the process may not have heard of yet. */
static void keep_only_unsettled(struct operation *op)
{
    struct id_list *list = &op->cached.timeline.list;
    size_t kept = 0;
    for (size_t i = 0; i < list->ids.count; i++)
        if (list->ids.items[i] > op->view.settled)
            list->ids.items[kept++] = list->ids.items[i];
    list->ids.count = kept;
    list->floor = list->floor > op->view.settled ? list->floor : 0;
    op->cached.timeline.built = 0;
    op->assembly->from_index = false;
}

static int64_t range_key(const struct operation *op)
{
    const struct feed_name *name = op->page->name;
    int64_t build = op->actor.user.number ^ op->cached.timeline.build_id;
    if (name == NULL)
        return build;
    int64_t own = name->kind == FEED_LIST ? build ^ name->subject.number : op->page->feed.only;
    return (int64_t)XXH3_64bits_withSeed(&own, sizeof own, (uint64_t)op->view.restarts);
}

static enum place place_of(enum feed_kind kind)
{
    if (kind == FEED_REPLIES)
        return PLACE_THREAD;
    return kind == FEED_AUTHOR || feed_kind_is_chosen(kind) ? PLACE_ALONE : PLACE_FEED;
}

static void assemble(void *context)
{
    struct operation *op = context;
    struct page_assembly *assembly = op->assembly;
    if (op->page->limit == 0) {
        op->page->partial = op->view.stale;
        return;
    }
    if (op->page->name != NULL)
        keep_only_unsettled(op);
    assembly->service = op->service;
    assembly->page = op->page;
    assembly->view = &op->view;
    assembly->timeline = &op->cached.timeline;
    assembly->range_key = op->has_timeline ? range_key(op) : 0;
    assembly->filter.viewer =
        (struct viewer){op->actor.is_app, op->actor.user.number, place_of(op->page->feed.kind),
                        op->page->follows, op->actor.wants_own_hidden};
    assemble_page(assembly, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (op->cached.state == TIMELINE_TO_BUILD || (op->assembly != NULL && op->assembly->outdated))
        drop_timeline(op);
    op->page->follows = op->follows.result; /* even if the load beside it has failed */
    op->page->cost.redis_round_trips += op->cached.round_trips;
    op->page->cost.relation_loads = (int64_t)op->follows.lookup.misses;
    if (error == NULL && op->page->name == NULL && op->page->limit > 0)
        metrics_add(METRIC_FEED_PAGES, 1);
    op->done(op->context, error);
    timeline_fini(&op->cached.timeline);
    free(op->assembly);
    free(op);
}
