#include <math.h>

#include "ops/tuning.h"

static const char *const work_names[] = {
#define X(work, name) [work] = (name),
    COST_WORK_TABLE(X)
#undef X
};

static const char *const posters_names[] = {
    [POSTERS_RECENT] = "recent",
    [POSTERS_STORED] = "stored",
    [POSTERS_UNIFORM] = "uniform",
};

const char *tuning_source_of(int64_t given)
{
    return given == WORKLOAD_OBSERVE ? "observed" : "given";
}

const char *tuning_source_of_readers(const struct tuning *tuning)
{
    bool unknown =
        tuning->request.readers == WORKLOAD_OBSERVE && !tuning->estimate.readers_in_redis;
    return unknown ? "assumed" : tuning_source_of(tuning->request.readers);
}

static json_t *by_kind_of_work(const double values[WORK_KINDS])
{
    json_t *object = json_object();
    for (int kind = 0; kind < WORK_KINDS; kind++)
        json_object_set_new(object, work_names[kind], json_real(values[kind]));
    return object;
}

static json_t *cost_to_json(const struct cost *cost)
{
    return json_pack("{s:I, s:I, s:f, s:f, s:I, s:f, s:I, s:f, s:o}", "threshold", cost->threshold,
                     "pulled_authors", cost->pulled_authors, "deliveries_per_second",
                     cost->deliveries, "pulls_per_page", cost->pulls, "largest_fan_out",
                     cost->largest_fan_out, "delivery_ms", cost->delivery_ms, "redis_bytes",
                     llround(cost->redis_bytes), "cpu_cores", cost->cores, "work_per_second",
                     by_kind_of_work(cost->work));
}

static json_t *input_to_json(double value, const char *source)
{
    return json_pack("{s:f, s:s}", "value", value, "source", source);
}

static json_t *inputs_to_json(const struct tuning *tuning)
{
    const struct workload_request *request = &tuning->request;
    const struct workload *workload = &tuning->estimate.workload;
    return json_pack(
        "{s:o, s:o, s:o, s:s, s:I, s:I, s:I}", "pages_per_second",
        input_to_json(workload->pages, tuning_source_of(request->pages_a_day)), "posts_per_second",
        input_to_json(workload->posts, tuning_source_of(request->posts_a_day)), "readers",
        input_to_json(round(workload->readers), tuning_source_of_readers(tuning)), "posters",
        posters_names[tuning->estimate.posters], "window_ms", request->window_ms, "lasting_ms",
        request->lasting_ms, "max_delivery_ms", tuning->delivery_ms);
}

json_t *tuning_to_json(const struct tuning *tuning)
{
    json_t *curve = json_array();
    for (size_t i = 0; i < tuning->count; i++)
        json_array_append_new(curve, cost_to_json(&tuning->curve[i]));
    bool enough = tuning->estimate.enough_traffic;
    json_t *recommended = enough ? json_integer(tuning->curve[tuning->chosen].threshold) : NULL;
    return json_pack("{s:o, s:b, s:I, s:o?, s:o, s:o}", "inputs", inputs_to_json(tuning),
                     "enough_traffic", enough, "present", tuning->curve[tuning->present].threshold,
                     "recommended", recommended, "curve", curve, "prices_us",
                     by_kind_of_work(cost_prices));
}
