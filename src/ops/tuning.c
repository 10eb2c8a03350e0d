#include "ops/tuning.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"

enum {
    LADDER_TOP = 100000000,
    WINDOW_MS = 86400000,
    DELIVERY_MS = 1000,
};

static step_fn estimate_workload, predict;
static step_fn *const steps[] = {estimate_workload, predict, NULL};

struct operation {
    struct steps steps;
    struct ops *ops;
    const struct live_settings *live;
    struct tuning *tuning;
    done_fn *done;
    void *context;
};

static done_fn end;

struct tuning *tuning_new(const struct live_settings *live)
{
    struct tuning *tuning = mem_new(sizeof *tuning);
    tuning->delivery_ms = DELIVERY_MS;
    tuning->request = (struct workload_request){
        .pages_a_day = WORKLOAD_OBSERVE,
        .posts_a_day = WORKLOAD_OBSERVE,
        .readers = WORKLOAD_OBSERVE,
        .window_ms = WINDOW_MS,
        .lasting_ms = live->timeline_idle_ms,
    };
    numbers_add(&tuning->named, live->fanout_threshold);
    return tuning;
}

void tuning_free(struct tuning *tuning)
{
    workload_estimate_fini(&tuning->estimate);
    numbers_fini(&tuning->request.thresholds);
    numbers_fini(&tuning->named);
    free(tuning);
}

void tuning_study(struct ops *ops, const struct live_settings *live, struct tuning *tuning,
                  done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .ops = ops, .live = live, .tuning = tuning, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

/* 0, 1, 2, 5, 10, 20 ... and the named ones. */
static void list_thresholds(struct numbers *thresholds, const struct numbers *named)
{
    numbers_add(thresholds, 0);
    for (int64_t power = 1; power <= LADDER_TOP; power *= 10) {
        numbers_add(thresholds, power);
        numbers_add(thresholds, 2 * power);
        numbers_add(thresholds, 5 * power);
    }
    for (size_t i = 0; i < named->count; i++)
        numbers_insert(thresholds, named->items[i]);
}

static void estimate_workload(void *context)
{
    struct operation *op = context;
    struct tuning *tuning = op->tuning;
    list_thresholds(&tuning->request.thresholds, &tuning->named);
    workload_estimate_take(op->ops, &tuning->request, op->live, &tuning->estimate,
                           AWAIT(&op->steps));
}

/* The ladder ends at the first threshold that pulls nobody. */
static void predict(void *context)
{
    const struct operation *op = context;
    struct tuning *tuning = op->tuning;
    const struct workload *workload = &tuning->estimate.workload;
    bool ended = false;
    for (size_t band = 0; band < workload->band_count; band++) {
        int64_t threshold = workload->bands[band].least;
        if (ended && !numbers_contain(&tuning->named, threshold))
            continue;
        if (threshold == op->live->fanout_threshold)
            tuning->present = tuning->count;
        tuning->curve[tuning->count] = cost_predict(workload, cost_prices, band);
        ended = tuning->curve[tuning->count++].pulled_authors == 0;
    }
    tuning->chosen =
        cost_choose(tuning->curve, tuning->count, tuning->present, (double)tuning->delivery_ms);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}
