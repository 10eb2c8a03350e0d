#include "ops/workload.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cache/timeline_keys.h"
#include "feed/pulled.h"
#include "store/cluster/process_list.h"
#include "store/stats/graph.h"

enum {
    SAMPLED_READERS = 2000,
    SCANNED_KEYS_MAX = 1000000, /* in a Redis that is mostly someone else's */
    DAY_S = 86400,
};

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

/* Puts a rate that was given in place of the observed one. False if neither can be believed. */
static bool settle_rate(double *rate, int64_t given_a_day, double seen)
{
    if (given_a_day != WORKLOAD_OBSERVE)
        *rate = (double)given_a_day / DAY_S;
    return given_a_day != WORKLOAD_OBSERVE || seen >= WORKLOAD_ENOUGH;
}

static bool estimate_traffic(struct ops *ops, const struct workload_request *request,
                             struct workload_estimate *estimate, struct error *error)
{
    struct workload *workload = &estimate->workload;
    struct process_list live;
    bool read = process_list_read(ops->store, &live, error);
    for (size_t i = 0; i < live.count; i++)
        add_process(estimate, &live.processes[i]);
    process_list_fini(&live);
    workload->apis = MAX(workload->apis, 1);
    workload->processes = MAX(workload->processes, 1);

    bool pages_known = settle_rate(&workload->pages, request->pages_a_day, estimate->seen_pages);
    bool posts_known = settle_rate(&workload->posts, request->posts_a_day, estimate->seen_posts);
    estimate->enough_traffic = pages_known && posts_known;
    return read;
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

static bool estimate_authors(struct ops *ops, const struct workload_request *request,
                             struct workload_estimate *estimate, struct error *error)
{
    const struct numbers *thresholds = &request->thresholds;
    struct graph_stats stats;
    ops->progress("counting followers and posts");
    if (!graph_measure(ops->store, thresholds, clock_wall_ms() - request->window_ms, &stats, error))
        return false;
    if (stats.readers == 0)
        return error_set(error, STATUS_NOT_FOUND,
                         "nobody follows anybody yet, so there is nothing to tune");

    struct workload *workload = &estimate->workload;
    estimate->posters = best_source(&stats);
    workload->readers = (double)stats.readers;
    workload->band_count = thresholds->count;
    for (size_t i = 0; i < thresholds->count; i++)
        workload->bands[i] = band_from(&stats.bands[i], thresholds->items[i], estimate->posters);
    return true;
}

/* Redis scans in the order of a hash, so its first keys are a fair sample of all. */
static bool sample_timelines(struct ops *ops, struct numbers *users, double *timelines,
                             struct error *error)
{
    struct redis_usage usage = {0};
    struct ops_call call = {0};
    timelines_read_usage(ops_timelines(ops), &usage, ops_on_done, &call);
    bool answered = ops_wait(ops, &call, error);

    struct timeline_scan scan = {0};
    while (answered && !scan.ended && users->count < SAMPLED_READERS &&
           scan.keys_seen < SCANNED_KEYS_MAX) {
        call = (struct ops_call){0};
        timelines_scan(ops_timelines(ops), &scan, ops_on_done, &call);
        answered = ops_wait(ops, &call, error);
        for (size_t i = 0; i < scan.users.count; i++)
            numbers_add(users, scan.users.items[i]);
    }
    numbers_fini(&scan.users);
    *timelines = (double)users->count;
    if (answered && !scan.ended)
        *timelines *= (double)usage.keys / (double)scan.keys_seen;
    return answered;
}

static bool pick_readers(struct ops *ops, struct workload_estimate *estimate, struct numbers *users,
                         struct error *error)
{
    double timelines;
    if (!sample_timelines(ops, users, &timelines, error))
        return false;
    estimate->readers_in_redis = users->count > 0;
    if (!estimate->readers_in_redis)
        return graph_pick_readers(ops->store, SAMPLED_READERS, users, error);
    estimate->workload.readers = timelines;
    return true;
}

static bool estimate_readers(struct ops *ops, const struct workload_request *request,
                             struct workload_estimate *estimate, struct error *error)
{
    struct workload *workload = &estimate->workload;
    struct numbers users = {0};
    ops->progress("sampling the readers");
    bool read = pick_readers(ops, estimate, &users, error);
    workload->sample = mem_new_array(users.count, sizeof *workload->sample);
    workload->sample_count = users.count;
    read = read && graph_describe_readers(ops->store, &request->thresholds, &users,
                                          workload->sample, error);
    numbers_fini(&users);
    if (request->readers != WORKLOAD_OBSERVE)
        workload->readers = (double)request->readers;
    return read;
}

bool workload_estimate_take(struct ops *ops, const struct workload_request *request,
                            const struct live_settings *live, struct workload_estimate *estimate,
                            struct error *error)
{
    *estimate = (struct workload_estimate){0};
    estimate->workload = (struct workload){
        .seconds = (double)request->lasting_ms / 1000,
        .servers = cluster_server_count(&ops->cluster),
        .timeline_cap = live->timeline_cap,
        .pulled_capacity = pulled_capacity_for(ops->settings->cache.size),
    };
    return estimate_traffic(ops, request, estimate, error) &&
           estimate_authors(ops, request, estimate, error) &&
           estimate_readers(ops, request, estimate, error);
}

void workload_estimate_fini(struct workload_estimate *estimate)
{
    free(estimate->workload.sample);
}
