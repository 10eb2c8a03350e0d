#include "base/mem.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/config/report.h"
#include "feedctl/tune/report.h"
#include "ops/config_change.h"

enum {
    DAY_MS = 86400000
};

static bool read_quantities(const struct command_line *line, struct tuning *tuning,
                            struct error *error)
{
    struct workload_request *request = &tuning->request;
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

static bool apply(struct ctl *ctl, const struct history_entry *before, const struct tuning *tuning,
                  json_t *report, struct error *error)
{
    if (!tuning->estimate.enough_traffic)
        return error_set(error, STATUS_CONFLICT, "too little traffic, so nothing was applied");
    struct config_change change = config_change_from(before);
    change.after.live.fanout_threshold = tuning->curve[tuning->chosen].threshold;
    change.after.action = "tune --apply";
    bool applied = WAIT_FOR(ctl->ops.loop, error, config_change_apply, &ctl->ops, &change);
    if (change.report != NULL && report != NULL)
        json_object_set(report, "applied", change.report);
    else if (change.report != NULL)
        config_report_print(change.report);
    json_decref(change.report);
    return applied;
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
    struct history history;
    bool done = WAIT_FOR(ctl->ops.loop, error, history_read, ctl->ops.store, 1, &ctl->live_fallback,
                         &history);
    if (done) {
        const struct history_entry *present = &history.entries[0];
        struct tuning *tuning = tuning_new(&present->live);
        done = read_quantities(&ctl->line, tuning, error) &&
               read_named(&ctl->line, &tuning->named, error) &&
               WAIT_FOR(ctl->ops.loop, error, tuning_study, &ctl->ops, &present->live, tuning) &&
               conclude(ctl, present, tuning, error);
        tuning_free(tuning);
    }
    history_fini(&history);
    return done;
}

const struct command tune_command = {
    .name = "tune",
    .operands = "[THRESHOLD...]",
    .summary = "predict what each fan-out threshold costs, and recommend one",
    .max_operands = TUNING_NAMED_MAX,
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
    .query_timeout_ms = TUNING_QUERY_TIMEOUT_MS,
    .follows_moves = true,
    .uses = "redis nats cache.size",
    .run = run,
};
