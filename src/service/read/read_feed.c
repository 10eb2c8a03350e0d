/*
 * A page of the home feed, in steps:
 *
 *     take the view -> read the timeline -> load the reader -> (rebuild) -> fill the page
 *
 * The view comes first, so every post up to its settled point is in what the later steps read.
 * When all is warm, only the second step leaves the process.
 *
 * One request rebuilds a missing timeline, and the others, in any process, ask Redis again until it
 * is there. They never use the builder's own reading, which may be older than their last write.
 * Where the timeline cannot be had or trusted, the page comes from the author index alone.
 */
#include "service/read/read_feed.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "service/read/follow_set.h"
#include "store/data/author_index.h"

enum {
    TICK_WAIT_MS = 250,
    PAUSE_MAX_MS = 32,
};

struct feed_read {
    struct service *service;
    struct user user;
    struct page *page;
    done_fn *done;
    void *context;

    struct lio_timer pause;
    int64_t paused_ms;
    struct view_state view;
    struct timeline_read cached;
    struct follow_set_load reader;
    struct page_fill fill;
};

static void begin(void *context);

static void end(void *context, const struct error *error)
{
    struct feed_read *read = context;
    read->page->cost.redis_round_trips += read->cached.round_trips;
    read->page->cost.relation_loads = (int64_t)read->reader.lookup.misses;
    read->page->reader = read->reader.reader;
    if (error == NULL)
        metrics_add(METRIC_FEED_PAGES, 1);
    read->done(read->context, error);
    timeline_fini(&read->cached.timeline);
    free(read);
}

static void drop_timeline(const struct feed_read *read)
{
    timelines_drop(read->service->timelines, read->user.number, service_ignore, NULL);
}

static void on_filled(void *context, const struct error *error)
{
    struct feed_read *read = context;
    if (read->fill.outdated)
        drop_timeline(read);
    end(read, error);
}

static void fill(struct feed_read *read)
{
    const struct follow_set *reader = read->reader.reader;
    read->fill.service = read->service;
    read->fill.page = read->page;
    read->fill.view = &read->view;
    read->fill.authors = &reader->authors;
    read->fill.filter.viewer = (struct viewer){.user = read->user.number, .reader = reader};
    read->fill.timeline = &read->cached.timeline;
    fill_page(&read->fill, on_filled, read);
}

/* What PostgreSQL gave is right for this request, whatever has become of the key since. */
static void on_build_stored(void *context, const struct error *error)
{
    if (error != NULL)
        drop_timeline(context); /* a full Redis would leave others waiting for it */
    fill(context);
}

static void on_build_read(void *context, const struct error *error)
{
    struct feed_read *read = context;
    if (error != NULL) {
        drop_timeline(read); /* so that nobody waits for it */
        read->fill.failure = *error;
        fill(read);
        return;
    }
    crash_point("rebuild.index_read");
    metrics_add(METRIC_REBUILDS, 1);
    read->page->cost.redis_round_trips++;
    timelines_finish(read->service->timelines, read->user.number, &read->cached.timeline,
                     read->view.live.timeline_cap, on_build_stored, read);
}

static void rebuild(struct feed_read *read)
{
    const struct follow_set *reader = read->reader.reader;
    struct walk everything = walk_from_top();
    size_t depth = MAX(page_depth(read->page), BUILD_DEPTH);
    crash_point("rebuild.key_created");
    read->cached.timeline.built = read->view.settled;
    read->fill.from_index = true;
    read->page->cost.index_reads++;
    author_index_read(read->service->store, &reader->authors, &everything.window, depth,
                      &read->cached.timeline.list, on_build_read, read);
}

static void on_reader(void *context, const struct error *error)
{
    struct feed_read *read = context;
    const struct follow_set *reader = read->reader.reader;
    bool to_build = read->cached.state == TIMELINE_TO_BUILD;
    struct error collision;
    if (error == NULL)
        error = user_check_stored_name(&read->user, reader->name, &collision);

    if (error != NULL) {
        if (to_build)
            drop_timeline(read);
        end(read, error);
    } else if (to_build) {
        rebuild(read);
    } else {
        fill(read);
    }
}

/* Ends the read if it is refused, before anything has been spent on it. */
static bool admit_as_cold(struct feed_read *read)
{
    const struct error *refusal = page_admit_as_cold(read->service, read->page);
    if (refusal == NULL)
        return true;
    if (read->cached.state == TIMELINE_TO_BUILD)
        drop_timeline(read);
    end(read, refusal);
    return false;
}

/* A build id that no key has makes the relations come from PostgreSQL too. */
static void go_without_timeline(void *context)
{
    struct feed_read *read = context;
    struct timeline *timeline = &read->cached.timeline;
    if (!admit_as_cold(read))
        return;
    read->cached.state = TIMELINE_READY;
    timeline->list.floor = ID_MAX;
    randombytes_buf(&timeline->build_id, sizeof timeline->build_id);
    follow_set_load(read->service, &read->reader, read->user.number, timeline->build_id, on_reader,
                    read);
}

static void pause_and_begin_again(struct feed_read *read)
{
    int64_t pause_ms = read->paused_ms < PAUSE_MAX_MS ? read->paused_ms + 1 : PAUSE_MAX_MS;
    read->paused_ms += pause_ms;
    lio_timer_start(read->service->loop, &read->pause, (uint64_t)pause_ms, begin, read);
}

static void on_timeline(void *context, const struct error *error)
{
    struct feed_read *read = context;
    enum timeline_state state = read->cached.state;
    if ((state == TIMELINE_MISSING || state == TIMELINE_TO_BUILD) && !admit_as_cold(read))
        return;
    if (error != NULL)
        go_without_timeline(read);
    else if (state == TIMELINE_MISSING)
        timelines_open(&read->cached);
    else if (state != TIMELINE_BEING_BUILT)
        follow_set_load(read->service, &read->reader, read->user.number,
                        read->cached.timeline.build_id, on_reader, read);
    else if (read->paused_ms < read->service->process->settings->api.timeout_ms)
        pause_and_begin_again(read);
    else
        end(read, ERROR(STATUS_OVERLOADED, "this feed is still being rebuilt"));
}

static void begin(void *context)
{
    struct feed_read *read = context;
    struct process *process = read->service->process;
    const struct walk *walk = &read->page->walk;
    bool marked;
    read->view = view_read_for(process->view, read->user.number, &marked);

    /* An earlier page, perhaps from another process, has vouched for more than this one knows. */
    bool behind = walk->begun && read->view.settled < walk->newer;
    if ((behind || read->view.stale) && !read->view.failing && read->paused_ms < TICK_WAIT_MS) {
        process->ask_for_tick(process->ticker);
        pause_and_begin_again(read);
    } else if (behind || marked) {
        /* Not at once: a refusal would end the read inside the call that began it. */
        lio_timer_start(read->service->loop, &read->pause, 0, go_without_timeline, read);
    } else {
        read->cached.user = read->user.number;
        read->cached.epoch = read->view.epoch;
        read->cached.idle_ms = read->view.live.timeline_idle_ms;
        timelines_read(read->service->timelines, &read->cached, on_timeline, read);
    }
}

void read_feed(struct service *service, const struct user *user, struct page *page, done_fn *done,
               void *context)
{
    struct feed_read *read = mem_new(sizeof *read);
    read->service = service;
    read->user = *user;
    read->page = page;
    read->done = done;
    read->context = context;
    begin(read);
}
