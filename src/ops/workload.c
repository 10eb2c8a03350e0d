#include "ops/workload.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/steps.h"
#include "cache/timeline_keys.h"
#include "feed/pulled.h"
#include "store/cluster/process_list.h"
#include "store/stats/graph.h"
#include "store/stats/reader_sample.h"

enum {
    SAMPLED_READERS = 2000,
    SCANNED_KEYS_MAX = 1000000, /* in a Redis that is mostly someone else's */
    DAY_S = 86400,
};

static step_fn read_processes, estimate_traffic, measure_graph, estimate_authors, count_keys,
    scan_timelines, sample_timelines, pick_readers, describe_readers;
static step_fn *const steps[] = {
    read_processes, estimate_traffic, measure_graph, estimate_authors, count_keys,
    scan_timelines, sample_timelines, pick_readers,  describe_readers, NULL};

struct operation {
    struct steps steps;
    struct ops *ops;
    const struct workload_request *request;
    struct process_list live;
    struct graph_stats stats;
    struct redis_usage usage;
    struct timeline_scan scan;
    struct numbers users; /* the sample of readers */
    struct workload_estimate *estimate;
    done_fn *done;
    void *context;
};

static done_fn end;

void workload_estimate_take(struct ops *ops, const struct workload_request *request,
                            const struct live_settings *live, struct workload_estimate *estimate,
                            done_fn *done, void *context)
{
    *estimate = (struct workload_estimate){0};
    estimate->workload = (struct workload){
        .seconds = (double)request->lasting_ms / 1000,
        .servers = cluster_server_count(&ops->cluster),
        .timeline_cap = live->timeline_cap,
        .pulled_capacity = pulled_capacity_for(ops->settings->cache.size),
    };
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .ops = ops, .request = request, .estimate = estimate, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

static void read_processes(void *context)
{
    struct operation *op = context;
    process_list_read(op->ops->store, &op->live, AWAIT(&op->steps));
}

static void add_process(struct workload_estimate *estimate, const struct live_process *process)
{
    const struct traffic *traffic = &process->traffic;
    estimate->workload.processes++;
    estimate->workload.apis += process->url != NULL;
    estimate->seen_pages += traffic->pages;
    estimate->seen_posts += traffic->posts;
    if (traffic->seconds > 0) {
        estimate->workload.pages += traffic->pages / traffic->seconds;
        estimate->workload.posts += traffic->posts / traffic->seconds;
    }
}

/* A rate that was given replaces the observed one. False if neither can be believed. */
static bool settle_rate(double *rate, int64_t given_a_day, double seen)
{
    if (given_a_day != WORKLOAD_OBSERVE)
        *rate = (double)given_a_day / DAY_S;
    return given_a_day != WORKLOAD_OBSERVE || seen >= WORKLOAD_ENOUGH;
}

static void estimate_traffic(void *context)
{
    struct operation *op = context;
    struct workload_estimate *estimate = op->estimate;
    struct workload *workload = &estimate->workload;
    for (size_t i = 0; i < op->live.count; i++)
        add_process(estimate, &op->live.processes[i]);
    workload->apis = MAX(workload->apis, 1);
    workload->processes = MAX(workload->processes, 1);

    const struct workload_request *request = op->request;
    bool pages_known = settle_rate(&workload->pages, request->pages_a_day, estimate->seen_pages);
    bool posts_known = settle_rate(&workload->posts, request->posts_a_day, estimate->seen_posts);
    estimate->enough_traffic = pages_known && posts_known;
}

static void measure_graph(void *context)
{
    struct operation *op = context;
    op->ops->progress("counting followers and posts");
    graph_measure(op->ops->store, &op->request->thresholds,
                  clock_wall_ms() - op->request->window_ms, &op->stats, AWAIT(&op->steps));
}

static enum posters_source best_source(const struct graph_stats *stats)
{
    double stored = 0;
    for (size_t band = 0; band < COST_BANDS_MAX; band++)
        stored += stats->bands[band].stored.posts;
    if (stats->recent_posts >= WORKLOAD_ENOUGH)
        return POSTERS_RECENT;
    return stored >= WORKLOAD_ENOUGH ? POSTERS_STORED : POSTERS_UNIFORM;
}

static struct cost_band band_from(const struct graph_band *band, int64_t least,
                                  enum posters_source source)
{
    const struct graph_posts measures[] = {
        [POSTERS_RECENT] = band->recent,
        [POSTERS_STORED] = band->stored,
        [POSTERS_UNIFORM] = {(double)band->authors, (double)band->follows},
    };
    return (struct cost_band){
        .least = least,
        .most = band->most_followers,
        .authors = band->authors,
        .follows = (double)band->follows,
        .posts = measures[source].posts,
        .deliveries = measures[source].deliveries,
    };
}

static void estimate_authors(void *context)
{
    struct operation *op = context;
    if (op->stats.readers == 0) {
        steps_fail(&op->steps, ERROR(STATUS_NOT_FOUND,
                                     "nobody follows anybody yet, so there is nothing to tune"));
        return;
    }
    const struct numbers *thresholds = &op->request->thresholds;
    struct workload *workload = &op->estimate->workload;
    op->estimate->posters = best_source(&op->stats);
    workload->readers = (double)op->stats.readers;
    workload->band_count = thresholds->count;
    for (size_t i = 0; i < thresholds->count; i++)
        workload->bands[i] =
            band_from(&op->stats.bands[i], thresholds->items[i], op->estimate->posters);
}

static void count_keys(void *context)
{
    struct operation *op = context;
    op->ops->progress("sampling the readers");
    timelines_read_usage(ops_timelines(op->ops), &op->usage, AWAIT(&op->steps));
}

static void scan_timelines(void *context)
{
    struct operation *op = context;
    timelines_scan(ops_timelines(op->ops), &op->scan, AWAIT(&op->steps));
}

/* Redis scans in the order of a hash, so its first keys are a fair sample of all. */
static void sample_timelines(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->scan.users.count; i++)
        numbers_add(&op->users, op->scan.users.items[i]);
    if (!op->scan.ended && op->users.count < SAMPLED_READERS &&
        op->scan.keys_seen < SCANNED_KEYS_MAX)
        steps_jump(&op->steps, scan_timelines);
}

static void pick_readers(void *context)
{
    struct operation *op = context;
    double scale = op->scan.ended ? 1 : (double)op->usage.keys / (double)op->scan.keys_seen;
    op->estimate->readers_in_redis = op->users.count > 0;
    if (op->estimate->readers_in_redis)
        op->estimate->workload.readers = (double)op->users.count * scale;
    else
        reader_sample_pick(op->ops->store, SAMPLED_READERS, &op->users, AWAIT(&op->steps));
}

static void describe_readers(void *context)
{
    struct operation *op = context;
    struct workload *workload = &op->estimate->workload;
    if (op->request->readers != WORKLOAD_OBSERVE)
        workload->readers = (double)op->request->readers;
    if (!op->estimate->readers_in_redis)
        numbers_sort(&op->users); /* the servers have answered in any order */
    workload->sample = mem_new_array(op->users.count, sizeof *workload->sample);
    workload->sample_count = op->users.count;
    reader_sample_describe(op->ops->store, &op->request->thresholds, &op->users, workload->sample,
                           AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    process_list_fini(&op->live);
    numbers_fini(&op->scan.users);
    numbers_fini(&op->users);
    free(op);
}

void workload_estimate_fini(struct workload_estimate *estimate)
{
    free(estimate->workload.sample);
}
