/* What load balancers and Prometheus ask. */
#include "base/clock.h"
#include "base/metrics.h"
#include "base/part.h"
#include "feed/id.h"
#include "http/handlers.h"

enum {
    /* Each thread finds a server that is back by itself, and tries twice a second. */
    RECONNECTION_US = 1000 * 1000,
};

bool get_health(struct request *request, struct error *error)
{
    (void)error;
    exchange_send_json(request->exchange, 200, json_pack("{s:s}", "status", "alive"));
    return true;
}

/*
 * A process that can serve anything is ready, or a load balancer would turn a partial outage into a
 * whole one. Redis and NATS play no part: without them, feeds are slower but still right.
 */
bool get_readiness(struct request *request, struct error *error)
{
    struct view_state view = view_read(request->service->process->view);
    if (request->service->process->stopping)
        return error_set(error, STATUS_UNAVAILABLE, "this process is stopping");
    if (!service_check_schema(request->service, error))
        return false;
    int64_t now_us = clock_steady_us();
    if (!view.ready)
        return error_set(error, STATUS_UNAVAILABLE, "a PostgreSQL server has not been heard from");
    if (now_us - view.heard_us >= VIEW_STALE_US)
        return error_set(error, STATUS_UNAVAILABLE, "no PostgreSQL server answers");
    if (view.revived_us != 0 && now_us - view.revived_us < RECONNECTION_US)
        return error_set(error, STATUS_UNAVAILABLE, "PostgreSQL has only just come back");
    bool is_whole =
        !view.stale && (view.recovered_us == 0 || now_us - view.recovered_us >= RECONNECTION_US);
    exchange_send_json(request->exchange, 200,
                       json_pack("{s:s}", "status", is_whole ? "ready" : "degraded"));
    return true;
}

bool get_metrics(struct request *request, struct error *error)
{
    (void)error;
    struct process *process = request->service->process;
    struct view_state view = view_read(process->view);
    size_t cached = process_cached_bytes(process);
    struct buf body = {0};
    metrics_write_counters(&body);
    route_metrics_write(&body);
    auth_write_metrics(request->auth, &body);
    metrics_write_gauge(&body, "ready",
                        "Whether every PostgreSQL server was heard within a second.", !view.stale);
    metrics_write_gauge(&body, "nats_connected", "Whether NATS can be reached.",
                        bus_is_connected(process->bus));
    metrics_write_gauge(&body, "settings_version", "The version of the live settings in force.",
                        (double)view.settings_version);
    metrics_write_gauge(&body, "fanout_threshold", "The threshold in force.",
                        (double)view.live.fanout_threshold);
    metrics_write_gauge(&body, "settled_timestamp_seconds",
                        "Every write up to this time is delivered.",
                        (double)id_time_ms(view.settled) / 1000);
    metrics_write_gauge(&body, "delivery_lag_seconds",
                        "The age of the oldest write that is not delivered.",
                        (double)view_lag_ms(&view) / 1000);
    metrics_write_gauge(&body, "backlog_writes", "About how many wait on the server that has most.",
                        (double)view.backlog);
    metrics_write_gauge(&body, "cache_bytes", "Memory that holds posts, readers and tokens.",
                        (double)cached);
    PARTS_FOREACH (part)
        if (part->write_metrics != NULL)
            part->write_metrics(&body);
    exchange_send(request->exchange, 200, "text/plain; version=0.0.4", &body);
    return true;
}
