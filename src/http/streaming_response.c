#include "http/streaming_response.h"

#include <h2o.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "http/connections.h"
#include "http/h2o_private.h"

/* It lives until its owner has ended it and h2o is done with the request. */
struct flow {
    h2o_generator_t generator; /* first, so that either pointer is the other */
    struct handed_over handed;
    struct lio_loop *loop;
    struct buf part; /* which h2o is sending */
    struct lio_timer stall;
    struct lio_task ready;
    bool ended;
    bool whole;
    lio_fn *on_ready;
    void *context;
};

static void free_if_unused(struct flow *flow)
{
    if (flow->ended && flow->handed.request == NULL) {
        flow->handed.exchanges->unanswered--;
        free(flow);
    }
}

static void on_stalled(void *context)
{
    struct flow *flow = context;
    if (flow->handed.request->version < 0x200) {
        connection_cut_for_time(flow->handed.connection);
        return;
    }
    metrics_add(METRIC_CUT_FOR_TIME, 1);
    reset_http2_request(flow->handed.request);
}

static void send_part(struct flow *flow, h2o_send_state_t state)
{
    const struct settings *settings = flow->handed.exchanges->service->process->settings;
    lio_timer_start(flow->loop, &flow->stall, (uint64_t)settings->api.client_timeout_ms, on_stalled,
                    flow);
    h2o_iovec_t bytes = h2o_iovec_init(flow->part.data, flow->part.size);
    h2o_send(flow->handed.request, &bytes, bytes.len > 0, state);
}

static void send_end(struct flow *flow)
{
    if (!flow->whole || flow->handed.exchanges->closing)
        flow->handed.request->http1_is_persistent = 0;
    send_part(flow, flow->whole ? H2O_SEND_STATE_FINAL : H2O_SEND_STATE_ERROR);
}

static void forget_part(struct flow *flow)
{
    lio_timer_stop(flow->loop, &flow->stall);
    if (flow->part.size > 0)
        connection_release(flow->handed.connection, flow->part.size);
    buf_fini(&flow->part);
}

static void tell_ready(struct flow *flow)
{
    if (!flow->ended)
        lio_defer(flow->loop, &flow->ready, flow->on_ready, flow->context);
}

static void on_taken(h2o_generator_t *generator, h2o_req_t *request)
{
    (void)request;
    struct flow *flow = (struct flow *)generator;
    forget_part(flow);
    tell_ready(flow);
    if (flow->ended)
        send_end(flow);
}

static void on_request_gone(void *context)
{
    struct flow *flow = *(struct flow **)context;
    forget_part(flow);
    flow->handed.request = NULL;
    tell_ready(flow);
    free_if_unused(flow);
}

struct flow *flow_start(struct exchange *exchange, const char *content_type, lio_fn *on_ready,
                        void *context)
{
    exchange_add_header(exchange, "cache-control", "no-store");
    struct flow *flow = mem_new(sizeof *flow);
    flow->generator.proceed = on_taken;
    flow->handed = exchange_hand_over(exchange, content_type);
    flow->handed.exchanges->unanswered++;
    flow->loop = flow->handed.exchanges->service->loop;
    flow->on_ready = on_ready;
    flow->context = context;

    h2o_req_t *request = flow->handed.request;
    if (request != NULL) {
        *(struct flow **)h2o_mem_alloc_shared(&request->pool, sizeof flow, on_request_gone) = flow;
        request->res.status = 200;
        request->res.reason = "OK";
        h2o_start_response(request, &flow->generator);
    }
    return flow;
}

bool flow_has_client(const struct flow *flow)
{
    return flow->handed.request != NULL;
}

void flow_send(struct flow *flow, struct buf *part)
{
    if (!flow_has_client(flow)) {
        buf_fini(part);
        tell_ready(flow);
        return;
    }
    flow->part = *part;
    *part = (struct buf){0};
    connection_hold(flow->handed.connection, flow->part.size);
    send_part(flow, H2O_SEND_STATE_IN_PROGRESS);
}

void flow_end(struct flow *flow, bool whole)
{
    lio_task_cancel(flow->loop, &flow->ready);
    flow->ended = true;
    flow->whole = whole;
    if (!flow_has_client(flow))
        free_if_unused(flow);
    else if (flow->part.size == 0)
        send_end(flow);
}
