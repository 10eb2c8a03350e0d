/*
 * A tick reads one server in one snapshot: its clock, its oldest outbox row, and its change log
 * from where the last tick stopped. The changes go into the caches, and only then does the view
 * move on, so a request that takes the view can rely on the caches for all that the view vouches
 * for. No message is involved that could be lost.
 *
 * Each server is ticked on its own, so a slow one delays only its own changes. At the start,
 * and after falling behind a server's log, the process loads that server's snapshot and invalidates
 * every body.
 *
 * A tick that tells of another shard map is dropped, since shards may now be written on a server
 * that this process does not tick. Under the new map, every server's snapshot is loaded again.
 */
#include "service/sync/ticker.h"

#include <loopio/throttle.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/id.h"
#include "feed/pace.h"
#include "service/sync/apply_changes.h"
#include "service/sync/check_server.h"
#include "service/sync/map_watch.h"
#include "service/sync/namespace_watch.h"
#include "service/sync/reporter.h"
#include "service/sync/schema_watch.h"
#include "service/sync/server_progress.h"

enum {
    WITNESS_US = 10 * 1000 * 1000,
};

struct server {
    struct ticker *ticker;
    int node;
    bool ticking;
    bool tick_again;
    bool raising;
    bool may_raise; /* once an interval, or two busy servers would raise each other for ever */
    int64_t sent_us;
    struct tick tick;
    struct tick_snapshot snapshot;
    int64_t snapshot_map_version;
    bool logging_pending;
    int64_t witness_due_us;
    struct server_progress progress;
};

struct ticker {
    struct process *process;
    struct lio_loop *loop;
    struct store *store;
    const struct cluster *cluster; /* the store's */
    struct map_watch map_watch;
    struct schema_watch schema_watch;
    struct namespace_watch namespace_watch;
    struct server servers[SERVERS_MAX];
    bool stopping;
    struct error last_failure;

    struct lio_timer interval;
    struct lio_throttle hinted;
    struct lio_nats_listener *hints;
    atomic_bool asked;
    struct lio_task asked_task;

    struct view_state state;
    int64_t catch_up_request;
    int64_t catch_up_request_seen_us;
    struct reporter reporter;
};

static void tick_server(struct server *server);

static void tick_all(void *context)
{
    struct ticker *ticker = context;
    if (ticker->cluster->map_version == 0)
        return;
    CLUSTER_FOREACH_NODE (node, ticker->cluster)
        tick_server(&ticker->servers[node]);
}

static void log_failure(struct ticker *ticker, const struct error *error)
{
    if (strcmp(ticker->last_failure.detail, error->detail) != 0)
        log_warn("cannot read from PostgreSQL", "cause", error->detail);
    ticker->last_failure = *error;
}

static void report(struct ticker *ticker)
{
    struct process_report *report = &ticker->reporter.report;
    report->settings_version = ticker->state.settings_version;
    report->settled = ticker->state.settled;
    bool answers = report->catch_up_request != ticker->catch_up_request &&
                   ticker->state.synced_us >= ticker->catch_up_request_seen_us;
    if (answers)
        report->catch_up_request = ticker->catch_up_request;
    if (!reporter_has_started(&ticker->reporter))
        reporter_start(&ticker->reporter, ticker->process);
    else if (answers)
        reporter_report_now(&ticker->reporter);
}

static void publish_view(void *context)
{
    struct ticker *ticker = context;
    struct view_state *state = &ticker->state;
    const struct server_progress *servers[SERVERS_MAX];
    size_t count = 0;
    CLUSTER_FOREACH_NODE (node, ticker->cluster) {
        if (!ticker->servers[node].progress.synced)
            return;
        servers[count++] = &ticker->servers[node].progress;
    }

    struct numbers marked_users = {0};
    int64_t last_heard_us = state->heard_us;
    server_progress_combine(servers, count, state, &marked_users);
    if (state->ready && state->heard_us - last_heard_us >= VIEW_STALE_US)
        state->revived_us = clock_steady_us();

    /* Not before the process has registered, or `feedctl drain` could overlook it. */
    if (ticker->reporter.listed && !state->ready)
        log_info("ready");
    state->ready = ticker->reporter.listed;
    view_publish(ticker->process->view, state, &marked_users);
    if (!ticker->stopping)
        report(ticker);
}

static void on_raised(void *context, const struct error *error)
{
    struct server *server = context;
    server->raising = false;
    server->progress.was_raised = true;
    if (error == NULL)
        tick_server(server);
}

/* The settled point is no higher than the lowest clock, so all servers must keep up. */
static void raise_lagging_clocks(struct ticker *ticker)
{
    int64_t highest = 0;
    CLUSTER_FOREACH_NODE (node, ticker->cluster)
        highest = MAX(highest, ticker->servers[node].progress.clock);
    CLUSTER_FOREACH_NODE (node, ticker->cluster) {
        struct server *server = &ticker->servers[node];
        if (!server->progress.synced || server->progress.failing || server->ticking ||
            server->raising || !server->may_raise ||
            !server_progress_lags(&server->progress, highest, clock_steady_us()))
            continue;
        server->raising = true;
        server->may_raise = false;
        tick_raise_clock(ticker->store, node, highest, on_raised, server);
    }
}

static void apply_home(struct ticker *ticker, const struct tick *tick)
{
    if (tick->epoch != ticker->state.epoch)
        apply_invalidation(ticker->process, tick);
    ticker->state.epoch = tick->epoch;
    if (tick->settings != NULL)
        apply_settings(ticker->process, tick, &ticker->state);
    if (tick->catch_up_request != ticker->catch_up_request) {
        ticker->catch_up_request = tick->catch_up_request;
        ticker->catch_up_request_seen_us = clock_steady_us();
        tick_all(ticker);
    }
}

static void on_pending_logged(void *context, const struct error *error)
{
    struct server *server = context;
    server->logging_pending = false;
    service_ignore(NULL, error);
}

/* Once the caches have what the tick read. */
static void record_tick(struct server *server)
{
    struct tick *tick = &server->tick;
    if (tick->pending_due && !server->logging_pending && !server->ticker->stopping) {
        server->logging_pending = true;
        tick_log_pending(server->ticker->store, server->node, on_pending_logged, server);
    }
    if (server->sent_us >= server->witness_due_us && !server->ticker->stopping) {
        server->witness_due_us = server->sent_us + WITNESS_US;
        tick_witness_time(server->ticker->store, server->node,
                          process_time_ms(server->ticker->process), service_ignore, NULL);
    }
    server_progress_record(&server->progress, tick, server->sent_us);
    if (server->node == STORE_HOME)
        apply_home(server->ticker, tick);
}

static void end_tick(struct server *server, const struct error *error)
{
    struct ticker *ticker = server->ticker;
    tick_fini(&server->tick);
    if (error != NULL && !server->progress.failing)
        log_failure(ticker, error);
    if (error == NULL && server->progress.failing)
        ticker->state.recovered_us = clock_steady_us();
    if (error == NULL)
        schema_watch_clear(&ticker->schema_watch, server->node);
    else if (!ticker->stopping)
        schema_watch_ask(&ticker->schema_watch, server->node);
    server->progress.failing = error != NULL;
    server->ticking = false;
    publish_view(ticker);
    if (!ticker->stopping)
        raise_lagging_clocks(ticker);
    if (server->tick_again)
        tick_server(server);
}

/* Counts that were logged around a move may have been summed over other shards than now. */
static void apply_log(const struct server *server)
{
    const struct ticker *ticker = server->ticker;
    const struct tick *tick = &server->tick;
    bool same_shards =
        server->progress.synced && tick->own_map_version == server->progress.own_map_version;
    apply_pending(ticker->process, tick, same_shards ? ticker->cluster->map_version : 0);
    apply_changes(ticker->process, ticker->cluster, tick);
}

static void on_snapshot(void *context, const struct error *error)
{
    struct server *server = context;
    struct ticker *ticker = server->ticker;
    if (server->snapshot_map_version != ticker->cluster->map_version) {
        error = NULL; /* the new map has asked for another tick */
    } else if (error == NULL) {
        bool missed = server_progress_has_gap(&server->progress, &server->tick);
        if (!missed)
            apply_log(server);
        apply_snapshot(ticker->process, ticker->cluster, &server->tick, &server->snapshot);
        if (missed)
            apply_gap(ticker->process, &server->tick);
        record_tick(server);
    }
    numbers_fini(&server->snapshot.pulled);
    numbers_fini(&server->snapshot.user_states);
    end_tick(server, error != NULL && error->status != STATUS_MOVED ? error : NULL);
}

/* The home server's version falls if it is restored. */
static bool reports_another_map(const struct server *server)
{
    int64_t own = server->ticker->cluster->map_version;
    return server->node == STORE_HOME ? server->tick.map_version != own
                                      : server->tick.map_version > own;
}

static void on_tick(void *context, const struct error *error)
{
    struct server *server = context;
    struct ticker *ticker = server->ticker;
    struct error mismatch;
    if (error == NULL &&
        !check_server(ticker->process, ticker->store, server->node, &server->tick, &mismatch))
        error = &mismatch;
    if (error != NULL) {
        end_tick(server, error);
    } else if (server->node == STORE_HOME &&
               !namespace_watch_check(&ticker->namespace_watch, server->tick.namespace)) {
        end_tick(server, NULL);
    } else if (reports_another_map(server)) {
        if (!ticker->stopping)
            map_watch_load(&ticker->map_watch);
        end_tick(server, NULL);
    } else if (!server->progress.synced ||
               server_progress_has_gap(&server->progress, &server->tick)) {
        server->snapshot_map_version = ticker->cluster->map_version;
        tick_read_snapshot(ticker->store, server->node,
                           snapshot_size(ticker->process, ticker->cluster), &server->snapshot,
                           on_snapshot, server);
    } else {
        apply_log(server);
        record_tick(server);
        end_tick(server, NULL);
    }
}

static void tick_server(struct server *server)
{
    struct ticker *ticker = server->ticker;
    server->tick_again = server->ticking;
    if (server->ticking || ticker->stopping || !cluster_has_node(ticker->cluster, server->node))
        return;
    struct tick_request request = {
        .position = server->progress.follows_log ? server->progress.clock : ID_MAX,
        .settled = server->progress.settled,
        .settings_version = ticker->state.settings_version,
    };
    server->ticking = true;
    server->sent_us = clock_steady_us();
    metrics_add(METRIC_TICKS, 1);
    tick_read(ticker->store, server->node, &request, &server->tick, on_tick, server);
}

static void on_map_loaded(void *context, const struct error *error)
{
    struct ticker *ticker = context;
    if (error != NULL) {
        log_failure(ticker, error);
        if (!ticker->stopping)
            schema_watch_ask(&ticker->schema_watch, STORE_HOME);
        return;
    }
    bool is_running = ticker->servers[STORE_HOME].progress.follows_log;
    CLUSTER_FOREACH_NODE (node, ticker->cluster) {
        struct server *server = &ticker->servers[node];
        if (server->ticker == NULL) /* one that has just been added has its whole log */
            *server =
                (struct server){.ticker = ticker, .node = node, .progress.follows_log = is_running};
        server->progress.synced = false;
    }
    tick_all(ticker);
}

static void on_interval(void *context)
{
    struct ticker *ticker = context;
    bool can_wait = ticker->reporter.report.url == NULL && ticker->state.ready;
    lio_timer_start(ticker->loop, &ticker->interval,
                    can_wait ? WORKER_TICK_INTERVAL_MS : TICK_INTERVAL_MS, on_interval, ticker);
    if (ticker->cluster->map_version == 0)
        map_watch_load(&ticker->map_watch);
    CLUSTER_FOREACH_NODE (node, ticker->cluster)
        ticker->servers[node].may_raise = true;
    process_lend_memory(ticker->process);
    tick_all(ticker);
}

static void on_hint(void *context)
{
    struct ticker *ticker = context;
    if (!ticker->stopping)
        lio_throttle_ask(&ticker->hinted);
}

static void on_asked(void *context)
{
    struct ticker *ticker = context;
    ticker->asked = false;
    on_hint(ticker);
}

static void ask_for_tick(void *context)
{
    struct ticker *ticker = context;
    if (!atomic_exchange(&ticker->asked, true))
        lio_post(ticker->loop, &ticker->asked_task, on_asked, ticker);
}

struct ticker *ticker_start(struct process *process, struct lio_loop *loop, const char *role,
                            const char *url)
{
    struct ticker *ticker = mem_new(sizeof *ticker);
    ticker->process = process;
    ticker->loop = loop;
    ticker->store = store_new(loop, process->settings, process->settings->postgres.timeout_ms,
                              STORE_FOR_SERVICE);
    ticker->cluster = store_cluster(ticker->store);
    ticker->map_watch =
        (struct map_watch){process, ticker->store, on_map_loaded, .context = ticker};
    ticker->namespace_watch =
        (struct namespace_watch){process, ticker->store, tick_all, .context = ticker};
    schema_watch_init(&ticker->schema_watch, ticker->store, process->view);
    ticker->state.live = process->settings->live;
    ticker->reporter = (struct reporter){
        .store = ticker->store,
        .loop = loop,
        .report = {.role = role, .url = url},
        .on_listed = publish_view,
        .context = ticker,
    };
    ticker->hinted = (struct lio_throttle){
        .loop = loop,
        .gap_ms = HINT_GAP_MS,
        .run = tick_all,
        .context = ticker,
    };
    ticker->hints = bus_listen_for_hints(process->bus, loop, url != NULL, on_hint, ticker);
    process->ask_for_tick = ask_for_tick;
    process->ticker = ticker;
    on_interval(ticker);
    return ticker;
}

void ticker_stop(struct ticker *ticker)
{
    ticker->stopping = true;
    lio_nats_listener_free(ticker->hints);
    lio_timer_stop(ticker->loop, &ticker->interval);
    lio_throttle_stop(&ticker->hinted);
    lio_loop_turn(ticker->loop, 0);
    reporter_stop(&ticker->reporter);
    store_free(ticker->store);
    for (int node = 0; node < SERVERS_MAX; node++)
        numbers_fini(&ticker->servers[node].progress.marked_users);
    free(ticker);
}
