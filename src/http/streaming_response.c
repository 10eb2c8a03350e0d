#include "http/streaming_response.h"

#include <h2o.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "http/connections.h"
#include "http/h2o_private.h"

/* It lives until its owner has ended it and h2o is done with the request. */
struct streaming_response {
    h2o_generator_t generator; /* first, so that either pointer is the other */
    struct handed_over handed;
    struct lio_loop *loop;
    struct buf piece; /* which h2o is sending */
    struct lio_timer stall;
    struct lio_task ready;
    bool ended;
    bool whole;
    lio_fn *on_ready;
    void *context;
};

static void free_if_unused(struct streaming_response *response)
{
    if (response->ended && response->handed.request == NULL) {
        response->handed.exchanges->unanswered--;
        free(response);
    }
}

static void on_stalled(void *context)
{
    struct streaming_response *response = context;
    if (response->handed.request->version < 0x200) {
        connection_cut_for_time(response->handed.connection);
        return;
    }
    metrics_add(METRIC_CUT_FOR_TIME, 1);
    reset_http2_request(response->handed.request);
}

static void send_piece(struct streaming_response *response, h2o_send_state_t state)
{
    const struct settings *settings = response->handed.exchanges->service->process->settings;
    lio_timer_start(response->loop, &response->stall, (uint64_t)settings->api.client_timeout_ms,
                    on_stalled, response);
    send_answer(response->handed.request,
                h2o_iovec_init(response->piece.data, response->piece.size), state);
}

static void send_end(struct streaming_response *response)
{
    if (!response->whole || response->handed.exchanges->closing)
        response->handed.request->http1_is_persistent = 0;
    send_piece(response, response->whole ? H2O_SEND_STATE_FINAL : H2O_SEND_STATE_ERROR);
}

static void release_piece(struct streaming_response *response)
{
    lio_timer_stop(response->loop, &response->stall);
    if (response->piece.size > 0)
        connection_release(response->handed.connection, response->piece.size);
    buf_fini(&response->piece);
}

static void tell_ready(struct streaming_response *response)
{
    if (!response->ended)
        lio_defer(response->loop, &response->ready, response->on_ready, response->context);
}

static void on_taken(h2o_generator_t *generator, h2o_req_t *request)
{
    (void)request;
    struct streaming_response *response = (struct streaming_response *)generator;
    release_piece(response);
    tell_ready(response);
    if (response->ended)
        send_end(response);
}

static void on_request_gone(void *context)
{
    struct streaming_response *response = *(struct streaming_response **)context;
    release_piece(response);
    response->handed.request = NULL;
    tell_ready(response);
    free_if_unused(response);
}

struct streaming_response *streaming_response_start_with(struct exchange *exchange,
                                                         const struct answer_head *head,
                                                         lio_fn *on_ready, void *context)
{
    struct streaming_response *response = mem_new(sizeof *response);
    response->generator.proceed = on_taken;
    response->handed = exchange_hand_over(exchange, head);
    response->handed.exchanges->unanswered++;
    response->loop = response->handed.exchanges->service->loop;
    response->on_ready = on_ready;
    response->context = context;

    h2o_req_t *request = response->handed.request;
    if (request != NULL) {
        *(struct streaming_response **)h2o_mem_alloc_shared(&request->pool, sizeof response,
                                                            on_request_gone) = response;
        h2o_start_response(request, &response->generator);
    }
    return response;
}

struct streaming_response *streaming_response_start(struct exchange *exchange,
                                                    const char *content_type, lio_fn *on_ready,
                                                    void *context)
{
    /* A proxy that compresses would hold the pieces back. */
    exchange_add_header(exchange, "cache-control", "no-store, no-transform");
    return streaming_response_start_with(
        exchange, &(struct answer_head){200, content_type, SIZE_MAX}, on_ready, context);
}

bool streaming_response_has_client(const struct streaming_response *response)
{
    return response->handed.request != NULL;
}

bool streaming_response_is_abandoned(const struct streaming_response *response)
{
    return handed_over_is_abandoned(&response->handed);
}

bool streaming_response_is_unanswered(const struct streaming_response *response)
{
    return !streaming_response_has_client(response) ||
           connection_is_unanswered(response->handed.connection);
}

void streaming_response_send(struct streaming_response *response, struct buf *piece)
{
    if (!streaming_response_has_client(response)) {
        buf_fini(piece);
        tell_ready(response);
        return;
    }
    response->piece = *piece;
    *piece = (struct buf){0};
    connection_hold(response->handed.connection, response->piece.size);
    send_piece(response, H2O_SEND_STATE_IN_PROGRESS);
}

void streaming_response_end(struct streaming_response *response, bool whole)
{
    lio_task_cancel(response->loop, &response->ready);
    response->ended = true;
    response->whole = whole;
    if (!streaming_response_has_client(response))
        free_if_unused(response);
    else if (response->piece.size == 0)
        send_end(response);
}
