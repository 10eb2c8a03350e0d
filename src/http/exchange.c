#include "http/exchange.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "http/connections.h"
#include "http/h2o_private.h"

enum {
    /* So long a read may finish although the process is stopping, or the client has shut its side
     * of the connection, as some do that still wait for the answer. */
    READ_GRACE_US = 1000 * 1000,
};

/* Lives in the request's pool, and so learns when h2o is done with the request. */
struct guard {
    struct exchanges *exchanges;
    struct exchange *exchange; /* NULL once it is freed, or has answered */
    bool answered;
    h2o_req_t *request;
    struct connection *connection;
    size_t body_size; /* which counts against the connection until it is written */
    struct buf body;
};

struct exchange {
    struct exchanges *exchanges;
    struct guard *guard; /* NULL once there is nobody to answer */
    struct lio_timer deadline;
    struct lio_timer retry;
    struct permit permit;
    struct requester requester;
    struct request_id id;
    struct route_label route; /* zero without one */
    int64_t started_us;
    void *state;
};

static void on_request_gone(void *context)
{
    struct guard *guard = context;
    if (guard->exchange != NULL)
        guard->exchange->guard = NULL;
    guard->exchanges->unsent--;
    connection_end_request(guard->connection, guard->answered, guard->body_size);
    buf_fini(&guard->body);
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    if (exchange->guard == NULL)
        return;
    h2o_req_t *request = exchange->guard->request;
    h2o_iovec_t copy = h2o_strdup(&request->pool, value, SIZE_MAX);
    h2o_add_header_by_str(&request->pool, &request->res.headers, name, strlen(name), 1, NULL,
                          copy.base, copy.len);
}

void exchange_retry_tomorrow(struct exchange *exchange)
{
    static const int64_t day = 86400;
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64,
             day - process_time_ms(exchange_service(exchange)->process) / 1000 % day);
    exchange_add_header(exchange, "retry-after", seconds);
}

static const char *reason_for(int status)
{
    return status == 201   ? "Created"
           : status == 202 ? "Accepted"
           : status == 204 ? "No Content"
           : status == 206 ? "Partial Content"
           : status == 302 ? "Found"
           : status == 304 ? "Not Modified"
                           : "OK";
}

static bool is_head(const h2o_req_t *request)
{
    return h2o_memis(request->input.method.base, request->input.method.len, H2O_STRLIT("HEAD"));
}

void exchange_name(struct exchange *exchange, const char *given, size_t size)
{
    if (!request_id_adopt(&exchange->id, given, size))
        request_id_draw(&exchange->id);
    exchange_add_header(exchange, "x-request-id", exchange->id.text);
}

const struct request_id *exchange_id(const struct exchange *exchange)
{
    return &exchange->id;
}

struct service *exchange_service(const struct exchange *exchange)
{
    return exchange->exchanges->service;
}

int64_t exchange_started_us(const struct exchange *exchange)
{
    return exchange->started_us;
}

void exchange_set_route(struct exchange *exchange, struct route_label route)
{
    exchange->route = route;
}

static void note_answer(const struct exchange *exchange, int status)
{
    if (!exchange->exchanges->counted)
        return;
    const struct route_label *route = &exchange->route;
    int64_t took_us = clock_steady_us() - exchange->started_us;
    route_metrics_add(route, status, took_us);
    metrics_add(status < 400   ? METRIC_ANSWERS_2XX
                : status < 500 ? METRIC_ANSWERS_4XX
                               : METRIC_ANSWERS_5XX,
                1);
    log_debug("answered a request", "request", exchange->id.text, "method", route->method, "route",
              route->path, "status", LOG_NUMBER(status), "took_us", LOG_NUMBER(took_us));
}

static bool accepts_gzip(const h2o_req_t *request)
{
    const h2o_headers_t *headers = &request->headers;
    for (ssize_t i = -1; (i = h2o_find_header(headers, H2O_TOKEN_ACCEPT_ENCODING, i)) != -1;)
        if (compression_is_accepted(headers->entries[i].value.base, headers->entries[i].value.len))
            return true;
    return false;
}

static void compress_if_asked(struct exchange *exchange, struct buf *body)
{
    struct exchanges *exchanges = exchange->exchanges;
    if (body->size < COMPRESSED_BODY_MIN ||
        exchanges->service->process->settings->api.compression == COMPRESSION_OFF)
        return;
    h2o_req_t *request = exchange->guard->request;
    h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_VARY, NULL,
                   H2O_STRLIT("Accept-Encoding"));
    if (accepts_gzip(request) && compression_apply(&exchanges->compression, body))
        h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_CONTENT_ENCODING, NULL,
                       H2O_STRLIT("gzip"));
}

static void respond(struct exchange *exchange, int status, const char *reason,
                    const char *content_type, struct buf *body)
{
    static h2o_generator_t whole_body;
    struct guard *guard = exchange->guard;
    if (guard == NULL) {
        buf_fini(body);
        return;
    }
    compress_if_asked(exchange, body);
    exchange->guard = NULL;
    guard->exchange = NULL;
    guard->answered = true;
    guard->body = *body;
    *body = (struct buf){0};
    note_answer(exchange, status);

    h2o_req_t *request = guard->request;
    request->res.status = status;
    request->res.reason = reason;
    bool wanted = connection_answer(guard->connection, guard->body.size);
    if (!wanted)
        buf_fini(&guard->body);
    guard->body_size = guard->body.size;
    if (!wanted || exchange->exchanges->closing)
        request->http1_is_persistent = 0;
    if (content_type != NULL) {
        request->res.content_length = guard->body.size;
        h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_CONTENT_TYPE, NULL,
                       content_type, strlen(content_type));
    }
    h2o_start_response(request, &whole_body);
    send_answer(request, h2o_iovec_init(guard->body.data, is_head(request) ? 0 : guard->body.size),
                H2O_SEND_STATE_FINAL);
    if (!exchange->exchanges->in_handler && copy_answer_now(request, guard->body_size))
        buf_fini(&guard->body);
}

static struct buf dump(json_t *json)
{
    char *text = mem_check(json_dumps(json, JSON_COMPACT));
    json_decref(json);
    return (struct buf){.data = text, .size = strlen(text)};
}

/* As in RFC 9457. */
static json_t *problem_of(const struct error *error)
{
    return json_pack("{s:s, s:s, s:i, s:s, s:s}", "type", "about:blank", "title",
                     status_title(error->status), "status", status_http(error->status), "code",
                     status_code(error->status), "detail", error->detail);
}

/* A flood is refused in the same words, so the last are kept. */
static struct buf render_problem(struct exchanges *exchanges, const struct error *error)
{
    struct last_problem *last = &exchanges->last_problem;
    if (last->error.status != error->status || strcmp(last->error.detail, error->detail) != 0) {
        buf_fini(&last->body);
        last->error = *error;
        last->body = dump(problem_of(error));
    }
    struct buf body = {0};
    buf_add(&body, last->body.data, last->body.size);
    return body;
}

static void respond_with_problem(struct exchange *exchange, const struct error *error)
{
    int status = status_http(error->status);
    const char *title = status_title(error->status);
    if (status == 401)
        exchange_add_header(exchange, "www-authenticate", "Bearer");
    if (status == 503)
        exchange_add_header(exchange, "retry-after", "1");
    if (error->status == STATUS_OVERLOADED)
        metrics_add(METRIC_OVERLOADS, 1);
    log_debug("refused a request", "request", exchange->id.text, "code", status_code(error->status),
              "detail", error->detail);
    struct buf body = render_problem(exchange->exchanges, error);
    respond(exchange, status, title, "application/problem+json", &body);
}

static void on_deadline(void *context)
{
    respond_with_problem(
        context,
        ERROR(STATUS_UNAVAILABLE, "no answer within api.timeout; a write may still take effect"));
}

void exchange_set_deadline(struct exchange *exchange, int64_t after_ms)
{
    lio_timer_start(exchange->exchanges->service->loop, &exchange->deadline, (uint64_t)after_ms,
                    on_deadline, exchange);
}

struct exchange *exchange_new(struct exchanges *exchanges, h2o_req_t *request)
{
    struct exchange *exchange = mem_new(sizeof *exchange);
    exchange->exchanges = exchanges;
    exchange->started_us = clock_steady_us();
    exchange->guard =
        h2o_mem_alloc_shared(&request->pool, sizeof *exchange->guard, on_request_gone);
    *exchange->guard = (struct guard){
        .exchanges = exchanges,
        .exchange = exchange,
        .request = request,
        .connection = connection_begin_request(request),
    };
    exchanges->unanswered++;
    exchanges->unsent++;
    exchange_set_deadline(exchange, exchanges->service->process->settings->api.timeout_ms);
    return exchange;
}

static void exchange_free(struct exchange *exchange)
{
    lio_timer_stop(exchange->exchanges->service->loop, &exchange->deadline);
    if (exchange->permit.limiter != NULL)
        permit_release(&exchange->permit, clock_steady_us());
    exchange->exchanges->unanswered--;
    free(exchange->state);
    free(exchange);
}

static bool is_abandoned(const struct exchanges *exchanges, const struct connection *connection,
                         int64_t started_us)
{
    return clock_steady_us() - started_us > READ_GRACE_US &&
           (exchanges->closing || connection_has_hung_up(connection));
}

bool exchange_is_abandoned(const struct exchange *exchange)
{
    return exchange->guard == NULL ||
           is_abandoned(exchange->exchanges, exchange->guard->connection, exchange->started_us);
}

bool handed_over_is_abandoned(const struct handed_over *handed)
{
    return handed->request == NULL ||
           is_abandoned(handed->exchanges, handed->connection, handed->started_us);
}

static bool has_left(const struct requester *requester)
{
    return exchange_is_abandoned(CONTAINER_OF(requester, struct exchange, requester));
}

const struct requester *exchange_requester(struct exchange *exchange, int64_t user)
{
    exchange->requester = (struct requester){user, has_left};
    return &exchange->requester;
}

void exchange_retry(struct exchange *exchange, int64_t after_ms, lio_fn *retry)
{
    lio_timer_start(exchange->exchanges->service->loop, &exchange->retry, (uint64_t)after_ms, retry,
                    exchange);
}

h2o_req_t *exchange_source(const struct exchange *exchange)
{
    return exchange->guard != NULL ? exchange->guard->request : NULL;
}

bool exchange_acquire_permit(struct exchange *exchange, struct limiter *limiter)
{
    return limiter_acquire(limiter, &exchange->permit, clock_steady_us());
}

void *exchange_new_state(struct exchange *exchange, size_t size)
{
    exchange->state = mem_new(size);
    return exchange->state;
}

void *exchange_state(const struct exchange *exchange)
{
    return exchange->state;
}

void exchange_send(struct exchange *exchange, int status, const char *content_type,
                   struct buf *body)
{
    respond(exchange, status, reason_for(status), content_type, body);
    exchange_free(exchange);
}

void exchange_send_json(struct exchange *exchange, int status, json_t *body)
{
    struct buf text = dump(body);
    exchange_send(exchange, status, CONTENT_TYPE_JSON, &text);
}

void exchange_fail(struct exchange *exchange, const struct error *error)
{
    respond_with_problem(exchange, error);
    exchange_free(exchange);
}

void exchange_fail_with(struct exchange *exchange, const struct error *error, const char *member,
                        json_t *value)
{
    json_t *problem = problem_of(error);
    json_object_set_new(problem, member, value);
    struct buf body = dump(problem);
    respond(exchange, status_http(error->status), status_title(error->status),
            "application/problem+json", &body);
    exchange_free(exchange);
}

void exchange_send_result(struct exchange *exchange, int status, struct buf *body,
                          const struct error *error)
{
    if (error != NULL)
        exchange_fail(exchange, error);
    else
        exchange_send(exchange, status, CONTENT_TYPE_JSON, body);
}

void exchange_send_json_result(struct exchange *exchange, int status, json_t *body,
                               const struct error *error)
{
    struct buf text = error == NULL ? dump(body) : (struct buf){0};
    exchange_send_result(exchange, status, &text, error);
}

struct handed_over exchange_hand_over(struct exchange *exchange, const struct answer_head *head)
{
    struct handed_over handed = {.exchanges = exchange->exchanges,
                                 .started_us = exchange->started_us};
    struct guard *guard = exchange->guard;
    exchange_add_header(exchange, "content-type", head->content_type);
    if (guard != NULL)
        guard->request->res.content_length = head->size;
    if (guard == NULL || is_head(guard->request)) {
        if (guard != NULL && head->size == SIZE_MAX)
            guard->request->res.content_length = 0;
        exchange_send(exchange, head->status, NULL, &(struct buf){0});
        return handed;
    }
    note_answer(exchange, head->status);
    guard->request->res.status = head->status;
    guard->request->res.reason = reason_for(head->status);
    handed.request = guard->request;
    handed.connection = guard->connection;
    guard->exchange = NULL;
    exchange_free(exchange);
    return handed;
}

struct buf *exchange_new_body(struct exchange *exchange)
{
    return exchange_new_state(exchange, sizeof(struct buf));
}

void exchange_send_body(void *exchange, const struct error *error)
{
    struct buf body = *(struct buf *)exchange_state(exchange);
    if (error != NULL)
        buf_fini(&body);
    exchange_send_result(exchange, 200, &body, error);
}

void exchange_redirect(struct exchange *exchange, const char *url)
{
    exchange_add_header(exchange, "location", url);
    if (exchange->guard != NULL)
        exchange->guard->request->res.content_length = 0;
    exchange_send(exchange, 302, NULL, &(struct buf){0});
}

void exchange_send_nothing(void *exchange, const struct error *error)
{
    if (error != NULL)
        exchange_fail(exchange, error);
    else
        exchange_send(exchange, 204, NULL, &(struct buf){0});
}
