/* The console's data and actions. They are feedctl's own, and answer with its JSON. */
#include <inttypes.h>

#include "http/handlers.h"
#include "ops/errand.h"
#include "ops/shard_report.h"
#include "ops/tuning.h"
#include "ops/versions.h"

enum {
    DEADLINE_MS = 600 * 1000,
    VERSIONS_SHOWN = 50,
};

bool get_vitals(struct request *request, struct error *error)
{
    (void)error;
    exchange_send_json(request->exchange, 200, vitals_to_json(request->vitals));
    return true;
}

static void send_result(void *exchange, json_t *result, const struct error *error)
{
    exchange_send_json_result(exchange, 200, result, error);
}

/* The errand's request is the exchange's state. */
static bool run_errand(const struct request *request, errand_fn *run, struct error *error)
{
    struct exchange *exchange = request->exchange;
    exchange_set_deadline(exchange, DEADLINE_MS);
    return errand_start(&(struct errand){request->service->process->settings, run,
                                         exchange_state(exchange), request->service->loop,
                                         send_result, exchange},
                        error);
}

static json_t *tune(struct ops *ops, const void *request, struct error *error)
{
    (void)request;
    ops_set_query_timeout(ops, TUNING_QUERY_TIMEOUT_MS);
    json_t *result = NULL;
    struct history history;
    if (history_read(ops->store, 1, &ops->settings->live, &history, error)) {
        struct tuning *tuning = tuning_new(&history.entries[0].live);
        if (tuning_study(ops, &history.entries[0].live, tuning, error))
            result = tuning_to_json(tuning);
        tuning_free(tuning);
    }
    history_fini(&history);
    return result;
}

bool get_tuning(struct request *request, struct error *error)
{
    return run_errand(request, tune, error);
}

static json_t *list_versions(struct ops *ops, const void *request, struct error *error)
{
    (void)request;
    struct history history;
    bool read = history_read(ops->store, VERSIONS_SHOWN, &ops->settings->live, &history, error);
    json_t *result = read ? versions_to_json(&history) : NULL;
    history_fini(&history);
    return result;
}

bool get_history(struct request *request, struct error *error)
{
    return run_errand(request, list_versions, error);
}

static json_t *report_shards(struct ops *ops, const void *request, struct error *error)
{
    (void)request;
    ops_set_query_timeout(ops, SHARD_REPORT_QUERY_TIMEOUT_MS);
    struct shard_report report;
    json_t *result = shard_report_take(ops, &report, error) ? shard_report_to_json(&report) : NULL;
    shard_report_fini(&report);
    return result;
}

bool get_shards(struct request *request, struct error *error)
{
    return run_errand(request, report_shards, error);
}

struct wish {
    bool is_rollback;
    int64_t value; /* a version, or else a threshold */
};

static bool propose(const struct wish *wish, const struct history *history,
                    struct config_change *change, struct buf *action, struct error *error)
{
    buf_add_string(action, "console: ");
    if (wish->is_rollback)
        return versions_propose_rollback(history, wish->value, change, action, error);
    change->after.live.fanout_threshold = wish->value;
    buf_printf(action, "set fanout.threshold=%" PRId64, wish->value);
    return true;
}

static json_t *change_settings(struct ops *ops, const void *request, struct error *error)
{
    json_t *result = NULL;
    struct buf action = {0};
    struct history history;
    if (history_read(ops->store, INT64_MAX, &ops->settings->live, &history, error)) {
        struct config_change change = config_change_from(&history.entries[0]);
        bool proposed = propose(request, &history, &change, &action, error);
        change.after.action = action.data;
        if (proposed && config_change_apply(ops, &change, error))
            result = json_incref(change.report);
        json_decref(change.report);
    }
    history_fini(&history);
    buf_fini(&action);
    return result;
}

static bool run_change(struct request *request, const char *field, bool is_rollback,
                       struct error *error)
{
    json_t *object = request_object(request, (const char *const[]){field, NULL}, error);
    if (object == NULL)
        return false;
    const json_t *value = json_object_get(object, field);
    struct wish *wish = exchange_new_state(request->exchange, sizeof *wish);
    *wish = (struct wish){is_rollback, json_is_integer(value) ? json_integer_value(value) : -1};
    json_decref(object);
    if (wish->value < 0)
        return error_set(error, STATUS_INVALID, "%s must be a whole number, 0 or more", field);
    return run_errand(request, change_settings, error);
}

bool set_threshold(struct request *request, struct error *error)
{
    return run_change(request, "threshold", false, error);
}

bool roll_back(struct request *request, struct error *error)
{
    return run_change(request, "version", true, error);
}
