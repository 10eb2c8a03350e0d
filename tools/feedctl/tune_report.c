#include "tune_report.h"

#include <inttypes.h>
#include <math.h>

#define BAR "####################"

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

static const char *source_of(int64_t given)
{
    return given == SURVEY_OBSERVE ? "observed" : "given";
}

static const char *source_of_readers(const struct tuning *tuning)
{
    bool unknown = tuning->request.readers == SURVEY_OBSERVE && !tuning->survey.readers_in_redis;
    return unknown ? "assumed" : source_of(tuning->request.readers);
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
    const struct survey_request *request = &tuning->request;
    const struct workload *workload = &tuning->survey.workload;
    return json_pack("{s:o, s:o, s:o, s:s, s:I, s:I, s:I}", "pages_per_second",
                     input_to_json(workload->pages, source_of(request->pages_a_day)),
                     "posts_per_second",
                     input_to_json(workload->posts, source_of(request->posts_a_day)), "readers",
                     input_to_json(round(workload->readers), source_of_readers(tuning)), "posters",
                     posters_names[tuning->survey.posters], "window_ms", request->window_ms,
                     "lasting_ms", request->lasting_ms, "max_delivery_ms", tuning->delivery_ms);
}

json_t *tuning_to_json(const struct tuning *tuning)
{
    json_t *curve = json_array();
    for (size_t i = 0; i < tuning->count; i++)
        json_array_append_new(curve, cost_to_json(&tuning->curve[i]));
    bool enough = tuning->survey.enough_traffic;
    json_t *recommended = enough ? json_integer(tuning->curve[tuning->chosen].threshold) : NULL;
    return json_pack("{s:o, s:b, s:I, s:o?, s:o, s:o}", "inputs", inputs_to_json(tuning),
                     "enough_traffic", enough, "present", tuning->curve[tuning->present].threshold,
                     "recommended", recommended, "curve", curve, "prices_us",
                     by_kind_of_work(cost_prices));
}

static void print_posters(const struct tuning *tuning)
{
    struct quantity_text window = quantity_format(QUANTITY_DURATION, tuning->request.window_ms);
    if (tuning->survey.posters == POSTERS_RECENT)
        terminal_line(stdout, "who posts: as in the last %s", window.text);
    else if (tuning->survey.posters == POSTERS_STORED)
        terminal_line(stdout, "who posts: as in all stored posts, since the last %s had too few",
                      window.text);
    else
        terminal_line(stdout, "who posts: every user alike, since too few posts are stored");
}

static void print_inputs(const struct tuning *tuning)
{
    const struct survey *survey = &tuning->survey;
    const struct survey_request *request = &tuning->request;
    terminal_line(stdout, "traffic:   %.1f pages a second (%s), %.1f posts a second (%s), for %s",
                  survey->workload.pages, source_of(request->pages_a_day), survey->workload.posts,
                  source_of(request->posts_a_day),
                  quantity_format(QUANTITY_DURATION, request->lasting_ms).text);
    terminal_line(stdout, "readers:   %.0f (%s), like %s", survey->workload.readers,
                  source_of_readers(tuning),
                  survey->readers_in_redis ? "those who have a timeline"
                                           : "all who follow someone, since nobody has a timeline");
    print_posters(tuning);
}

static const char *note_on(const struct tuning *tuning, size_t place)
{
    bool chosen = tuning->survey.enough_traffic && place == tuning->chosen;
    bool slow = tuning->curve[place].delivery_ms > (double)tuning->delivery_ms;
    if (place == tuning->present)
        return chosen ? " now, recommended" : slow ? " now, too slow" : " now";
    return chosen ? " recommended" : slow ? " too slow" : "";
}

static void print_curve(const struct tuning *tuning)
{
    double most_cores = 0;
    for (size_t i = 0; i < tuning->count; i++)
        most_cores = fmax(most_cores, tuning->curve[i].cores);

    terminal_line(stdout, "%9s %9s %10s %6s %9s %8s %7s %7s", "", "authors", "deliveries", "pulls",
                  "largest", "its time", "Redis", "CPU");
    terminal_line(stdout, "%9s %9s %10s %6s %9s %8s %7s %7s", "threshold", "pulled", "a second",
                  "a page", "fan-out", "in ms", "in MB", "cores");
    for (size_t i = 0; i < tuning->count; i++) {
        const struct cost *cost = &tuning->curve[i];
        int length = (int)ceil((double)strlen(BAR) * cost->cores / most_cores);
        terminal_line(
            stdout, "%9" PRId64 " %9" PRId64 " %10.0f %6.1f %9" PRId64 " %8.0f %7.1f %7.3f %.*s%s",
            cost->threshold, cost->pulled_authors, cost->deliveries, cost->pulls,
            cost->largest_fan_out, cost->delivery_ms, cost->redis_bytes / (1 << 20), cost->cores,
            length, BAR, note_on(tuning, i));
    }
}

static void print_advice(const struct tuning *tuning)
{
    const struct cost *present = &tuning->curve[tuning->present];
    const struct cost *chosen = &tuning->curve[tuning->chosen];
    struct quantity_text bound = quantity_format(QUANTITY_DURATION, tuning->delivery_ms);
    double change = 100 * (chosen->cores / present->cores - 1);
    if (chosen == present)
        terminal_line(stdout,
                      "keep fanout.threshold=%" PRId64
                      ": it delivers within %s, and no other that does saves %d%% of the CPU",
                      present->threshold, bound.text, COST_WORTHWHILE_PERCENT);
    else
        terminal_line(stdout,
                      "set fanout.threshold=%" PRId64
                      ": the cheapest that delivers within %s, with %.0f%% %s CPU than now",
                      chosen->threshold, bound.text, fabs(change), change > 0 ? "more" : "less");
}

static void print_lack(const struct survey *survey)
{
    terminal_line(stdout,
                  "too little traffic to recommend a threshold: the running processes have lately "
                  "served %.0f pages and %.0f posts",
                  survey->seen_pages, survey->seen_posts);
    terminal_line(stdout, "wait for %d of each, or give the rates with --pages and --posts",
                  SURVEY_ENOUGH);
}

void tuning_print(const struct tuning *tuning)
{
    print_inputs(tuning);
    putchar('\n');
    print_curve(tuning);
    putchar('\n');
    if (tuning->survey.enough_traffic)
        print_advice(tuning);
    else
        print_lack(&tuning->survey);
}
