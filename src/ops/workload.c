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

static void add_process(struct survey *survey, const struct roster_process *process)
{
    const struct traffic *traffic = &process->traffic;
    survey->workload.processes++;
    survey->workload.apis += process->url != NULL;
    survey->seen_pages += traffic->pages;
    survey->seen_posts += traffic->posts;
    if (traffic->seconds > 0) {
        survey->workload.pages += traffic->pages / traffic->seconds;
        survey->workload.posts += traffic->posts / traffic->seconds;
    }
}

/* Puts a rate that was given in place of the observed one. False if neither can be believed. */
static bool settle_rate(double *rate, int64_t given_a_day, double seen)
{
    if (given_a_day != SURVEY_OBSERVE)
        *rate = (double)given_a_day / DAY_S;
    return given_a_day != SURVEY_OBSERVE || seen >= SURVEY_ENOUGH;
}

static bool survey_traffic(struct ops *ops, const struct survey_request *request,
                           struct survey *survey, struct error *error)
{
    struct workload *workload = &survey->workload;
    struct roster roster;
    bool read = roster_read(ops->store, &roster, error);
    for (size_t i = 0; i < roster.count; i++)
        add_process(survey, &roster.processes[i]);
    roster_fini(&roster);
    workload->apis = MAX(workload->apis, 1);
    workload->processes = MAX(workload->processes, 1);

    bool pages_known = settle_rate(&workload->pages, request->pages_a_day, survey->seen_pages);
    bool posts_known = settle_rate(&workload->posts, request->posts_a_day, survey->seen_posts);
    survey->enough_traffic = pages_known && posts_known;
    return read;
}

static enum posters_source best_source(const struct census *census)
{
    double stored = 0;
    for (size_t band = 0; band < COST_BANDS_MAX; band++)
        stored += census->bands[band].stored.posts;
    if (census->recent_posts >= SURVEY_ENOUGH)
        return POSTERS_RECENT;
    return stored >= SURVEY_ENOUGH ? POSTERS_STORED : POSTERS_UNIFORM;
}

static struct cost_band band_from(const struct census_band *band, int64_t least,
                                  enum posters_source source)
{
    const struct census_posts measures[] = {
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

static bool survey_authors(struct ops *ops, const struct survey_request *request,
                           struct survey *survey, struct error *error)
{
    const struct numbers *thresholds = &request->thresholds;
    struct census census;
    ops->progress("counting followers and posts");
    if (!census_take(ops->store, thresholds, clock_wall_ms() - request->window_ms, &census, error))
        return false;
    if (census.readers == 0)
        return error_set(error, STATUS_NOT_FOUND,
                         "nobody follows anybody yet, so there is nothing to tune");

    struct workload *workload = &survey->workload;
    survey->posters = best_source(&census);
    workload->readers = (double)census.readers;
    workload->band_count = thresholds->count;
    for (size_t i = 0; i < thresholds->count; i++)
        workload->bands[i] = band_from(&census.bands[i], thresholds->items[i], survey->posters);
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

static bool pick_readers(struct ops *ops, struct survey *survey, struct numbers *users,
                         struct error *error)
{
    double timelines;
    if (!sample_timelines(ops, users, &timelines, error))
        return false;
    survey->readers_in_redis = users->count > 0;
    if (!survey->readers_in_redis)
        return census_pick_readers(ops->store, SAMPLED_READERS, users, error);
    survey->workload.readers = timelines;
    return true;
}

static bool survey_readers(struct ops *ops, const struct survey_request *request,
                           struct survey *survey, struct error *error)
{
    struct workload *workload = &survey->workload;
    struct numbers users = {0};
    ops->progress("sampling the readers");
    bool read = pick_readers(ops, survey, &users, error);
    workload->sample = mem_new_array(users.count, sizeof *workload->sample);
    workload->sample_count = users.count;
    read = read && census_describe_readers(ops->store, &request->thresholds, &users,
                                           workload->sample, error);
    numbers_fini(&users);
    if (request->readers != SURVEY_OBSERVE)
        workload->readers = (double)request->readers;
    return read;
}

bool survey_take(struct ops *ops, const struct survey_request *request,
                 const struct live_settings *live, struct survey *survey, struct error *error)
{
    *survey = (struct survey){0};
    survey->workload = (struct workload){
        .seconds = (double)request->lasting_ms / 1000,
        .servers = cluster_server_count(&ops->cluster),
        .timeline_cap = live->timeline_cap,
        .pulled_capacity = pulled_capacity_for(ops->settings->cache.size),
    };
    return survey_traffic(ops, request, survey, error) &&
           survey_authors(ops, request, survey, error) &&
           survey_readers(ops, request, survey, error);
}

void survey_fini(struct survey *survey)
{
    free(survey->workload.sample);
}
