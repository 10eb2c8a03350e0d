/*
 * The console's data and actions. They are feedctl's own, and answer with its JSON. They run on the
 * loop that ticks, and may query for minutes, so each request has a store of its own.
 */
#include "http/console.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "http/handlers.h"
#include "ops/shard_report.h"
#include "ops/tuning.h"
#include "ops/versions.h"
#include "store/cluster/load.h"

enum {
    DEADLINE_MS = 600 * 1000,
    RUNNING_MAX = 6,
    VERSIONS_SHOWN = 50,
};

static step_fn load_map, open_store, read_history, list_versions, study, report_study,
    measure_shards, report_shards, change_settings, report_change;

/* What a route does. */
struct task {
    step_fn *const steps[6];
    int64_t versions; /* of the history, newest first */
    int64_t query_timeout_ms;
};

static const struct task history_task = {
    {load_map, open_store, read_history, list_versions, NULL},
    .versions = VERSIONS_SHOWN,
};
static const struct task tuning_task = {
    {load_map, open_store, read_history, study, report_study, NULL},
    .versions = 1,
    .query_timeout_ms = TUNING_QUERY_TIMEOUT_MS,
};
static const struct task shards_task = {
    {load_map, open_store, measure_shards, report_shards, NULL},
    .query_timeout_ms = SHARD_REPORT_QUERY_TIMEOUT_MS,
};
static const struct task change_task = {
    {load_map, open_store, read_history, change_settings, report_change, NULL},
    .versions = INT64_MAX,
};

struct console {
    struct service *service;
    struct ops ops; /* each operation starts with a copy */
    int running;
};

struct proposal {
    bool is_rollback;
    int64_t value; /* a version, or else a threshold */
};

struct operation {
    struct steps steps;
    const struct task *task;
    struct proposal proposal;
    struct console *console;
    struct exchange *exchange;
    struct ops ops;
    struct history history;
    struct tuning *tuning;
    struct shard_report shards;
    struct config_change change;
    struct buf action;
    json_t *result;
    struct error failure;
    struct lio_task closing;
};

static done_fn end;

static void ignore_progress(const char *format, ...)
{
    (void)format;
}

struct console *console_new(struct service *service)
{
    struct console *console = mem_new(sizeof *console);
    console->service = service;
    ops_init(&console->ops, service->loop, service->process->settings, ignore_progress);
    console->ops.timelines = service->timelines;
    console->ops.bus = service->process->bus;
    return console;
}

void console_free(struct console *console)
{
    free(console);
}

static bool start(const struct request *request, const struct task *task, struct proposal proposal,
                  struct error *error)
{
    struct console *console = request->console;
    if (console->running == RUNNING_MAX)
        return error_set(error, STATUS_OVERLOADED, "the console is busy with earlier requests");
    console->running++;
    exchange_set_deadline(request->exchange, DEADLINE_MS);
    struct operation *op = mem_new(sizeof *op);
    op->task = task;
    op->proposal = proposal;
    op->console = console;
    op->exchange = request->exchange;
    op->ops = console->ops;
    steps_run(&op->steps, task->steps, end, op);
    return true;
}

bool get_vitals(struct request *request, struct error *error)
{
    (void)error;
    exchange_send_json(request->exchange, 200, vitals_to_json(request->vitals));
    return true;
}

bool get_history(struct request *request, struct error *error)
{
    return start(request, &history_task, (struct proposal){0}, error);
}

bool get_tuning(struct request *request, struct error *error)
{
    return start(request, &tuning_task, (struct proposal){0}, error);
}

bool get_shards(struct request *request, struct error *error)
{
    return start(request, &shards_task, (struct proposal){0}, error);
}

static bool start_change(struct request *request, const char *field, bool is_rollback,
                         struct error *error)
{
    json_t *object = request_object(request, (const char *const[]){field, NULL}, error);
    if (object == NULL)
        return false;
    const json_t *member = json_object_get(object, field);
    int64_t value = json_is_integer(member) ? json_integer_value(member) : -1;
    json_decref(object);
    if (value < 0)
        return error_set(error, STATUS_INVALID, "%s must be a whole number, 0 or more", field);
    return start(request, &change_task, (struct proposal){is_rollback, value}, error);
}

bool set_threshold(struct request *request, struct error *error)
{
    return start_change(request, "threshold", false, error);
}

bool roll_back(struct request *request, struct error *error)
{
    return start_change(request, "version", true, error);
}

/* On the service's store, whose short timeout soon tells of a home server that hangs. */
static void load_map(void *context)
{
    struct operation *op = context;
    cluster_load(op->console->service->store, &op->ops.cluster, AWAIT(&op->steps));
}

static void open_store(void *context)
{
    struct operation *op = context;
    ops_open_store(&op->ops, op->task->query_timeout_ms);
}

static void read_history(void *context)
{
    struct operation *op = context;
    history_read(op->ops.store, op->task->versions, &op->ops.settings->live, &op->history,
                 AWAIT(&op->steps));
}

static void list_versions(void *context)
{
    struct operation *op = context;
    op->result = versions_to_json(&op->history);
}

static void study(void *context)
{
    struct operation *op = context;
    const struct live_settings *live = &op->history.entries[0].live;
    op->tuning = tuning_new(live);
    tuning_study(&op->ops, live, op->tuning, AWAIT(&op->steps));
}

static void report_study(void *context)
{
    struct operation *op = context;
    op->result = tuning_to_json(op->tuning);
}

static void measure_shards(void *context)
{
    struct operation *op = context;
    shard_report_take(op->ops.store, &op->shards, AWAIT(&op->steps));
}

static void report_shards(void *context)
{
    struct operation *op = context;
    op->result = shard_report_to_json(&op->shards);
}

static void change_settings(void *context)
{
    struct operation *op = context;
    struct error refusal;
    op->change = config_change_from(&op->history.entries[0]);
    buf_add_string(&op->action, "console: ");
    if (!op->proposal.is_rollback) {
        op->change.after.live.fanout_threshold = op->proposal.value;
        buf_printf(&op->action, "set fanout.threshold=%" PRId64, op->proposal.value);
    } else if (!versions_propose_rollback(&op->history, op->proposal.value, &op->change,
                                          &op->action, &refusal)) {
        steps_fail(&op->steps, &refusal);
        return;
    }
    op->change.after.action = op->action.data;
    config_change_apply(&op->ops, &op->change, AWAIT(&op->steps));
}

static void report_change(void *context)
{
    struct operation *op = context;
    op->result = json_incref(op->change.report);
}

/* The answer comes last, so a server that waits for its answers leaves no store behind. */
static void close_and_answer(void *context)
{
    struct operation *op = context;
    if (op->ops.store != NULL) {
        assert(store_is_idle(op->ops.store));
        store_free(op->ops.store);
    }
    cluster_fini(&op->ops.cluster);
    history_fini(&op->history);
    if (op->tuning != NULL)
        tuning_free(op->tuning);
    shard_report_fini(&op->shards);
    json_decref(op->change.report);
    buf_fini(&op->action);
    op->console->running--;
    exchange_send_json_result(op->exchange, 200, op->result, error_if_any(&op->failure));
    free(op);
}

/* This may be a callback of the store, which therefore cannot be freed here. */
static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    error_keep_first(&op->failure, error);
    lio_defer(op->ops.loop, &op->closing, close_and_answer, op);
}
