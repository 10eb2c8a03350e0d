/*
 * The highest clock is a line under all that was accepted before. Once every clock has reached it,
 * nothing new can commit below it; once no outbox row is left below it, all that is delivered; and
 * after a catch-up request, every process knows so.
 */
#include "feedctl/check/drain.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "store/admin/backlog.h"
#include "store/cluster/process_list.h"
#include "store/data/orphans.h"
#include "store/log/tick.h"

enum {
    DEFAULT_TIMEOUT_MS = 600000
};

static const struct quantity_range timeout_range = {QUANTITY_DURATION, 1, INT64_C(7) * 86400000};

/* The rows up to `line` on all servers, and the highest clock. */
static bool read_backlog(struct ctl *ctl, int64_t line, struct backlog *total, struct error *error)
{
    struct backlog backlogs[SERVERS_MAX] = {0};
    struct calls calls;
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        backlog_read(ctl->ops.store, node, line, &backlogs[node], join_done, join_add(&calls.join));
    if (!calls_wait(ctl->ops.loop, &calls, error))
        return false;

    *total = (struct backlog){0};
    STORE_FOREACH_NODE (node, ctl->ops.store) {
        total->rows += backlogs[node].rows;
        total->queued += backlogs[node].queued;
        total->retried += backlogs[node].retried;
        total->clock = MAX(total->clock, backlogs[node].clock);
    }
    return true;
}

static bool raise_clocks(struct ctl *ctl, int64_t line, struct error *error)
{
    struct calls calls;
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        backlog_raise_clock(ctl->ops.store, node, line, join_done, join_add(&calls.join));
    return calls_wait(ctl->ops.loop, &calls, error);
}

static bool log_changed_counts(struct ctl *ctl, struct error *error)
{
    struct calls calls;
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        tick_log_pending(ctl->ops.store, node, join_done, join_add(&calls.join));
    return calls_wait(ctl->ops.loop, &calls, error);
}

static bool has_worker(const struct process_list *live)
{
    for (size_t i = 0; i < live->count; i++)
        if (strcmp(live->processes[i].role, "api") != 0)
            return true;
    return false;
}

static bool explain_timeout(struct ctl *ctl, const struct backlog *left, int64_t timeout_ms,
                            struct error *error)
{
    struct process_list live;
    if (WAIT_FOR(ctl->ops.loop, error, process_list_read, ctl->ops.store, &live)) {
        const char *cause = !has_worker(&live)  ? "no worker is running"
                            : left->retried > 0 ? "some have failed; see `feedctl status`"
                                                : "wait longer with --timeout";
        error_format(error, STATUS_OVERLOADED, "%" PRId64 " writes are not delivered after %s: %s",
                     left->rows, quantity_format(QUANTITY_DURATION, timeout_ms).text, cause);
    }
    process_list_fini(&live);
    return false;
}

static bool wait_for_delivery(struct ctl *ctl, int64_t line, const struct backoff *backoff,
                              struct error *error)
{
    for (struct backlog left; read_backlog(ctl, line, &left, error);) {
        if (left.rows == 0)
            return true;
        terminal_progress("%" PRId64 " writes to deliver", left.rows);
        if (!wait_to_retry(&ctl->ops, backoff))
            return explain_timeout(ctl, &left, backoff->timeout_ms, error);
    }
    return false;
}

bool drain_backlog(struct ctl *ctl, int64_t timeout_ms, struct error *error)
{
    struct backoff backoff = backoff_start(timeout_ms);
    struct backlog start;
    return read_backlog(ctl, 0, &start, error) && raise_clocks(ctl, start.clock, error) &&
           wait_for_delivery(ctl, start.clock, &backoff, error) && log_changed_counts(ctl, error);
}

/* A worker would come to it within a second, but its work has no line to wait for. */
static bool check_orphans(struct ctl *ctl, int64_t timeout_ms, struct error *error)
{
    struct backoff backoff = backoff_start(timeout_ms);
    for (bool again = true; again;) {
        bool more[SERVERS_MAX] = {0};
        struct calls calls;
        calls_init(&calls);
        STORE_FOREACH_NODE (node, ctl->ops.store)
            orphans_check(ctl->ops.store, node, &more[node], join_done, join_add(&calls.join));
        if (calls_wait(ctl->ops.loop, &calls, error))
            again = memchr(more, true, sizeof more) != NULL;
        else if (error->status != STATUS_MOVED || !wait_to_retry(&ctl->ops, &backoff) ||
                 !load_cluster(&ctl->ops, error))
            return false;
    }
    return true;
}

static bool find_worker(struct ctl *ctl, bool *found, struct error *error)
{
    struct process_list live;
    bool listed = WAIT_FOR(ctl->ops.loop, error, process_list_read, ctl->ops.store, &live);
    *found = listed && has_worker(&live);
    process_list_fini(&live);
    return listed;
}

/* The jobs of the outbox add to these queues, so they need a later line. Only a worker empties
 * them. */
static bool drain_queues(struct ctl *ctl, int64_t timeout_ms, struct error *error)
{
    struct backoff backoff = backoff_start(timeout_ms);
    struct backlog left;
    bool is_worked_on = false;
    if (!read_backlog(ctl, ID_MAX, &left, error) ||
        (left.queued > 0 && !find_worker(ctl, &is_worked_on, error)))
        return false;
    for (int64_t line = left.clock; is_worked_on && left.queued > 0;) {
        terminal_progress("%" PRId64 " queued tasks to finish", left.queued);
        if (!wait_to_retry(&ctl->ops, &backoff))
            return error_set(error, STATUS_OVERLOADED,
                             "notifications or messages are not delivered after %s; "
                             "see a worker's log",
                             quantity_format(QUANTITY_DURATION, timeout_ms).text);
        if (!read_backlog(ctl, line, &left, error))
            return false;
    }
    return drain_backlog(ctl, timeout_ms, error); /* their work adds events and outbox rows */
}

static bool run(struct ctl *ctl, struct error *error)
{
    int64_t started_us = clock_steady_us();
    int64_t timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!command_line_quantity(&ctl->line, "timeout", timeout_range, &timeout_ms, error) ||
        !drain_backlog(ctl, timeout_ms, error) || !check_orphans(ctl, timeout_ms, error) ||
        !drain_queues(ctl, timeout_ms, error) || !wait_for_catch_up(&ctl->ops, error))
        return false;

    int64_t waited_ms = (clock_steady_us() - started_us) / 1000;
    if (ctl->line.json)
        terminal_json(json_pack("{s:I}", "waited_ms", waited_ms));
    else
        terminal_line(stdout, "drained in %" PRId64 " ms", waited_ms);
    return true;
}

const struct command drain_command = {
    .name = "drain",
    .summary = "wait until all that was accepted is delivered and shows everywhere",
    .options = {{"timeout", "DURATION", "fail if delivery takes longer; 10m unless given"}},
    .uses = "nats",
    .run = run,
};
