/* Surveys the installation, predicts the cost of each threshold, and chooses one. */
#include <stdlib.h>

#include "base/mem.h"
#include "commands.h"
#include "config_change.h"
#include "tune_report.h"

enum {
    QUERY_TIMEOUT_MS = 600000,
    LADDER_TOP = 100000000,
    ALSO_MAX = 32, /* with the ladder and the present threshold, within COST_BANDS_MAX */
    DAY_MS = 86400000,
    DELIVERY_MS = 1000,
};

static bool read_quantities(const struct command_line *line, struct tuning *tuning,
                            struct error *error)
{
    struct survey_request *request = &tuning->request;
    struct quantity_range rates = {QUANTITY_RATE, 0, INT64_C(86400) * 1000000000};
    struct quantity_range users = {QUANTITY_COUNT, 1, INT64_C(10000000000)};
    struct quantity_range times = {QUANTITY_DURATION, 1, INT64_C(3650) * DAY_MS};
    const struct {
        const char *name;
        struct quantity_range range;
        int64_t *value;
    } options[] = {
        {"pages", rates, &request->pages_a_day}, {"posts", rates, &request->posts_a_day},
        {"readers", users, &request->readers},   {"window", times, &request->window_ms},
        {"for", times, &request->lasting_ms},    {"max-delivery", times, &tuning->delivery_ms},
    };
    for (size_t i = 0; i < ARRAY_SIZE(options); i++)
        if (!command_line_quantity(line, options[i].name, options[i].range, options[i].value,
                                   error))
            return false;
    return true;
}

/* The thresholds that are shown even where they make no difference. */
static bool read_named(const struct command_line *line, struct numbers *named, struct error *error)
{
    struct quantity_range range = {QUANTITY_COUNT, 0, INT64_MAX};
    for (int i = 0; i < line->operand_count; i++) {
        int64_t threshold;
        if (!quantity_parse("a threshold", line->operands[i], range, &threshold, error))
            return false;
        numbers_insert(named, threshold);
    }
    return true;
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

/* The ladder ends at the first threshold that pulls nobody. */
static void predict(struct tuning *tuning, const struct numbers *named, int64_t present)
{
    const struct workload *workload = &tuning->survey.workload;
    bool ended = false;
    for (size_t band = 0; band < workload->band_count; band++) {
        int64_t threshold = workload->bands[band].least;
        if (ended && !numbers_contain(named, threshold))
            continue;
        if (threshold == present)
            tuning->present = tuning->count;
        tuning->curve[tuning->count] = cost_predict(workload, cost_prices, band);
        ended = tuning->curve[tuning->count++].pulled_authors == 0;
    }
    tuning->chosen =
        cost_choose(tuning->curve, tuning->count, tuning->present, (double)tuning->delivery_ms);
}

static bool study(struct ctl *ctl, const struct live_settings *live, struct tuning *tuning,
                  struct error *error)
{
    tuning->delivery_ms = DELIVERY_MS;
    tuning->request = (struct survey_request){
        .pages_a_day = SURVEY_OBSERVE,
        .posts_a_day = SURVEY_OBSERVE,
        .readers = SURVEY_OBSERVE,
        .window_ms = DAY_MS,
        .lasting_ms = live->timeline_idle_ms,
    };
    struct numbers named = {0};
    numbers_add(&named, live->fanout_threshold);
    bool done = read_quantities(&ctl->line, tuning, error) && read_named(&ctl->line, &named, error);
    list_thresholds(&tuning->request.thresholds, &named);
    done = done && survey_take(ctl, &tuning->request, live, &tuning->survey, error);
    if (done)
        predict(tuning, &named, live->fanout_threshold);
    numbers_fini(&named);
    return done;
}

static bool apply(struct ctl *ctl, const struct history_entry *before, const struct tuning *tuning,
                  json_t *report, struct error *error)
{
    if (!tuning->survey.enough_traffic)
        return error_set(error, STATUS_CONFLICT, "too little traffic, so nothing was applied");
    struct config_change change = config_change_from(before);
    change.after.live.fanout_threshold = tuning->curve[tuning->chosen].threshold;
    change.after.action = "tune --apply";
    change.report_in = report;
    return config_change_apply(ctl, &change, error);
}

static bool conclude(struct ctl *ctl, const struct history_entry *before,
                     const struct tuning *tuning, struct error *error)
{
    json_t *report = ctl->line.json ? tuning_to_json(tuning) : NULL;
    if (report == NULL)
        tuning_print(tuning);
    bool done = command_line_option(&ctl->line, "apply") == NULL ||
                apply(ctl, before, tuning, report, error);
    if (report != NULL)
        terminal_json(report);
    return done;
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct tuning *tuning = mem_new(sizeof *tuning);
    struct history history;
    bool done = history_read(ctl->store, 1, &ctl->settings.live, &history, error) &&
                study(ctl, &history.entries[0].live, tuning, error) &&
                conclude(ctl, &history.entries[0], tuning, error);
    history_fini(&history);
    survey_fini(&tuning->survey);
    numbers_fini(&tuning->request.thresholds);
    free(tuning);
    return done;
}

const struct command tune_command = {
    .name = "tune",
    .operands = "[THRESHOLD...]",
    .summary = "predict what each fan-out threshold costs, and recommend one",
    .max_operands = ALSO_MAX,
    .options =
        {
            {"pages", "RATE", "pages a second, in place of the observed rate"},
            {"posts", "RATE", "posts a second, in place of the observed rate"},
            {"readers", "N", "active readers, in place of the timelines in Redis"},
            {"window", "DURATION", "the recent posts that show who posts; 1d unless given"},
            {"for", "DURATION", "how long this traffic lasts; timeline.idle unless given"},
            {"max-delivery", "DURATION", "the longest that a fan-out may take; 1s unless given"},
            {"apply", NULL, "put the recommended threshold in force"},
        },
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .follows_moves = true,
    .run = run,
};
