/*
 * Authors are known in bands, and readers by a sample. Posts and pages are taken to arrive at
 * random, and an author of a band to post like the average one that its readers follow.
 */
#include "feed/cost.h"

#include <math.h>

#include "feed/pace.h"
#include "feed/timeline.h"

enum {
    PAGE_SIZE = 20,
    KEY_OVERHEAD_BYTES = 130, /* Redis's own, for a key with an expiry */
};

/* A workload under one threshold. Rates are for a second. */
struct model {
    const struct workload *workload;
    size_t first_pulled; /* band */
    double posts[COST_BANDS_MAX];
    double deliveries[COST_BANDS_MAX];
    double warm[COST_BANDS_MAX]; /* the share of a band's followers who have a timeline */
    double pulled_posts;
    double reach_s; /* how far back the full pulled index goes */
};

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* Batches a second, if what comes within `gap_ms` of one batch goes together as the next. */
static double batches(double rate, double gap_ms, int queues)
{
    double in_a_gap = rate / queues * gap_ms / 1000;
    return rate / (in_a_gap + exp(-in_a_gap));
}

/* The chance of fewer than a page of posts, where `expected` are. */
static double chance_of_short_page(double expected)
{
    double chance = 0;
    double exactly = exp(-expected);
    for (int posts = 1; posts <= PAGE_SIZE; posts++) {
        chance += exactly;
        exactly *= expected / posts;
    }
    return chance;
}

static double warm_share(const struct workload *workload, size_t band)
{
    double follows = 0;
    for (size_t i = 0; i < workload->sample_count; i++)
        follows += workload->sample[i].follows[band];
    follows *= ratio(workload->readers, (double)workload->sample_count);
    return fmin(1, ratio(follows, workload->bands[band].follows));
}

static struct model model_of(const struct workload *workload, size_t first_pulled)
{
    struct model model = {.workload = workload, .first_pulled = first_pulled};
    double all_posts = 0;
    for (size_t band = 0; band < workload->band_count; band++)
        all_posts += workload->bands[band].posts;
    double scale = ratio(workload->posts, all_posts);
    for (size_t band = 0; band < workload->band_count; band++) {
        model.posts[band] = scale * workload->bands[band].posts;
        model.deliveries[band] = scale * workload->bands[band].deliveries;
        model.warm[band] = warm_share(workload, band);
        model.pulled_posts += band >= first_pulled ? model.posts[band] : 0;
    }
    /* A full index drops its oldest quarter, so on average it is seven eighths full. */
    double kept = (double)workload->pulled_capacity * 7 / 8;
    model.reach_s = model.pulled_posts > 0 ? kept / model.pulled_posts : INFINITY;
    return model;
}

/* Posts a second that come to a reader from the bands `first` up to `end`. */
static double inflow(const struct model *model, const struct cost_reader *reader, size_t first,
                     size_t end)
{
    double posts = 0;
    for (size_t band = first; band < end; band++)
        posts += reader->follows[band] *
                 ratio(model->deliveries[band], model->workload->bands[band].follows);
    return posts;
}

/* Redis doubles a string that grows, so half as much again is allocated until it is full. */
static double timeline_bytes(double ids, int64_t cap)
{
    double full = TIMELINE_HEADER_SIZE + 8 * (double)timeline_bounds(cap).limit;
    return KEY_OVERHEAD_BYTES + fmin(full, 1.5 * (TIMELINE_HEADER_SIZE + 8 * ids));
}

static double timeline_ids(const struct workload *workload, double delivered)
{
    struct timeline_bounds bounds = timeline_bounds(workload->timeline_cap);
    return fmin(BUILD_DEPTH * workload->servers + delivered,
                (double)(bounds.keep + bounds.limit) / 2);
}

/*
 * The cache holds about as many posts as the pulled index does. If that is too few for every first
 * page, only the latest posts are sure to be in it.
 */
static double misses_of_a_page(const struct workload *workload, double inflow)
{
    double cached = (double)workload->pulled_capacity;
    double latest = fmin(PAGE_SIZE, ratio(inflow * cached, workload->posts));
    return (PAGE_SIZE - latest) * fmax(0, 1 - cached / (workload->readers * PAGE_SIZE));
}

/*
 * Adds `count` readers like this one, and returns the posts a second that they see. Once the pulled
 * index no longer reaches back to a timeline's build, a page that it cannot fill comes from the
 * author index, and the next read rebuilds the timeline.
 */
static double add_readers(const struct model *model, const struct cost_reader *reader, double count,
                          struct cost *cost)
{
    const struct workload *workload = model->workload;
    double pages = workload->pages / workload->readers;
    double pushed = inflow(model, reader, 0, model->first_pulled);
    double all = pushed + inflow(model, reader, model->first_pulled, workload->band_count);
    double ids = timeline_ids(workload, pushed * workload->seconds);
    if (model->reach_s < workload->seconds && pages > 0) {
        double outdated = chance_of_short_page(all * model->reach_s);
        double cycle_s = model->reach_s + 2 / pages;
        cost->work[WORK_REBUILD] += count * outdated * 2 / cycle_s;
        ids += outdated * (fmin(ids, timeline_ids(workload, pushed * cycle_s)) - ids);
    }
    for (size_t band = model->first_pulled; band < workload->band_count; band++)
        cost->pulls += reader->follows[band] / (double)workload->sample_count;
    cost->work[WORK_LOAD] += count * pages * misses_of_a_page(workload, all);
    cost->work[WORK_TIMELINE_ID] += count * pages * ids;
    cost->redis_bytes += count * timeline_bytes(ids, workload->timeline_cap);
    return count * fmin(all, pages * PAGE_SIZE);
}

/* Each API but its own loads a new post, if a page shows it. `seen` counts posts on pages. */
static double loads(const struct model *model, double seen)
{
    const struct workload *workload = model->workload;
    double offered = 0;
    for (size_t band = 0; band < workload->band_count; band++)
        offered += model->deliveries[band] * model->warm[band];
    double loaded = 0;
    for (size_t band = 0; band < workload->band_count; band++) {
        double audience = ratio(model->deliveries[band], model->posts[band]) * model->warm[band];
        double views = audience * ratio(seen, offered) / workload->apis;
        loaded += model->posts[band] * (workload->apis - 1) * -expm1(-views);
    }
    return loaded;
}

static void add_reading(const struct model *model, struct cost *cost)
{
    const struct workload *workload = model->workload;
    double seen = 0;
    for (size_t i = 0; i < workload->sample_count && workload->readers > 0; i++)
        seen += add_readers(model, &workload->sample[i],
                            workload->readers / (double)workload->sample_count, cost);
    cost->work[WORK_PAGE] = workload->pages;
    cost->work[WORK_PAGE_BATCH] = fmax(batches(workload->pages, READ_GAP_MS, workload->apis),
                                       workload->pages / READS_WORTH_A_TRIP);
    cost->work[WORK_PULL] = workload->pages * cost->pulls;
    cost->work[WORK_LOAD] += loads(model, seen);
}

static double chunks(double followers)
{
    return ceil(followers / CHUNK_MAX);
}

static void add_pushing(const struct model *model, const double prices[WORK_KINDS],
                        struct cost *cost)
{
    for (size_t band = 0; band < model->first_pulled; band++) {
        double audience = ratio(model->deliveries[band], model->posts[band]);
        cost->deliveries += model->deliveries[band];
        cost->work[WORK_JOB] += model->posts[band] * chunks(audience);
        cost->work[WORK_APPEND] += model->deliveries[band] * model->warm[band];

        int64_t most = model->workload->bands[band].most;
        double each_us = prices[WORK_DELIVERY] + prices[WORK_APPEND] * model->warm[band];
        double chunk_us = prices[WORK_JOB] + prices[WORK_JOB_BATCH];
        double all_us = (double)most * each_us + chunks((double)most) * chunk_us;
        cost->delivery_ms = fmax(cost->delivery_ms, all_us / 1000);
        cost->largest_fan_out = most > 0 ? most : cost->largest_fan_out;
    }
    cost->work[WORK_DELIVERY] = cost->deliveries;
    double jobs = cost->work[WORK_JOB];
    int apis = model->workload->apis;
    cost->work[WORK_JOB_BATCH] = fmax(batches(jobs, SEND_GAP_MS, apis),
                                      batches(jobs / JOBS_WORTH_A_MESSAGE, BUSY_SEND_GAP_MS, apis));
}

/* A pulled post that has followers makes every API tick, though not without a pause. */
static void add_pulling(const struct model *model, struct cost *cost)
{
    const struct workload *workload = model->workload;
    double hints = 0;
    for (size_t band = model->first_pulled; band < workload->band_count; band++) {
        cost->pulled_authors += workload->bands[band].authors;
        hints += workload->bands[band].most > 0 ? model->posts[band] : 0;
    }
    hints = batches(hints, SEND_GAP_MS, workload->apis);
    double in_api = 1000.0 / TICK_INTERVAL_MS + fmin(hints, 1000.0 / HINT_GAP_MS);
    double in_worker = 1000.0 / WORKER_TICK_INTERVAL_MS;
    int workers = workload->processes - workload->apis;
    cost->work[WORK_TICK] = (in_api * workload->apis + in_worker * workers) * workload->servers;
    cost->work[WORK_KEEP] = model->pulled_posts * workload->processes;
}

struct cost cost_predict(const struct workload *workload, const double prices[WORK_KINDS],
                         size_t band)
{
    struct model model = model_of(workload, band);
    struct cost cost = {.threshold = workload->bands[band].least};
    cost.work[WORK_POST] = workload->posts;
    cost.work[WORK_POST_BATCH] =
        fmax(batches(workload->posts, WRITE_GAP_MS, workload->apis * workload->servers),
             workload->posts / CALLS_WORTH_A_COMMIT);
    cost.work[WORK_WAKE] = batches(workload->posts, COMPLETE_GAP_MS, workload->servers);
    add_reading(&model, &cost);
    add_pushing(&model, prices, &cost);
    add_pulling(&model, &cost);
    for (int work = 0; work < WORK_KINDS; work++)
        cost.cores += cost.work[work] * prices[work] / 1e6;
    return cost;
}

size_t cost_choose(const struct cost *curve, size_t count, size_t present, double delivery_ms)
{
    size_t best = 0;
    for (size_t i = 1; i < count && curve[i].delivery_ms <= delivery_ms; i++)
        if (curve[i].cores < curve[best].cores ||
            (curve[i].cores == curve[best].cores && i <= present))
            best = i;
    double worthwhile = curve[present].cores * (100 - COST_WORTHWHILE_PERCENT) / 100;
    return curve[present].delivery_ms <= delivery_ms && curve[best].cores >= worthwhile ? present
                                                                                        : best;
}
