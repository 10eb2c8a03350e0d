/*
 * One request and its answer. An exchange lives until it is answered, even if the client has left
 * or the deadline has answered for it, so an operation can always finish; its answer is then
 * dropped.
 */
#pragma once

#include <jansson.h>

#include "base/request_id.h"
#include "base/requester.h"
#include "http/compression.h"
#include "http/route_metrics.h"
#include "service/context/service.h"

struct st_h2o_req_t;
struct connection;
struct exchange;

struct last_problem {
    struct error error;
    struct buf body;
};

/* One thread's exchanges on one port. */
struct exchanges {
    struct service *service;
    bool counted;    /* in the metrics */
    bool closing;    /* HTTP/1.1 connections end with their next answer */
    bool in_handler; /* h2o has called with a request, and the call has not returned */
    size_t unanswered;
    size_t unsent;                    /* requests that h2o still holds */
    struct last_problem last_problem; /* the owner frees its body */
    struct compression compression;   /* and this */
};

struct exchange *exchange_new(struct exchanges *exchanges, struct st_h2o_req_t *request);

/* Gives it the caller's own id, if `given` is a valid one, or else a new one. */
void exchange_name(struct exchange *exchange, const char *given, size_t size);
const struct request_id *exchange_id(const struct exchange *exchange);

struct service *exchange_service(const struct exchange *exchange);
int64_t exchange_started_us(const struct exchange *exchange);

/* Where its answer is counted. */
void exchange_set_route(struct exchange *exchange, struct route_label route);

/* In place of api.timeout, from now. */
void exchange_set_deadline(struct exchange *exchange, int64_t after_ms);

/* Calls `retry` with the exchange later, which must not be answered meanwhile. */
void exchange_retry(struct exchange *exchange, int64_t after_ms, lio_fn *retry);

/* NULL once there is nobody to answer. */
struct st_h2o_req_t *exchange_source(const struct exchange *exchange);

/* Zeroed memory for a handler's work, which goes with the exchange. Ask once. */
void *exchange_new_state(struct exchange *exchange, size_t size);
void *exchange_state(const struct exchange *exchange);

/*
 * Whether a read should stop: nobody is left to answer, or it has run for a second and the client
 * has hung up or the process is stopping.
 */
bool exchange_is_abandoned(const struct exchange *exchange);

/* The same in the form that reads take. It lives as long as the exchange. */
const struct requester *exchange_requester(struct exchange *exchange, int64_t user);

/* Holds a permit for as long as the exchange lives. False if there is none. */
bool exchange_acquire_permit(struct exchange *exchange, struct limiter *limiter);

/* `name` is static and in lower case. Call it before the answer. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);

/* Adds a Retry-After for a quota that begins again at midnight in UTC. */
void exchange_retry_tomorrow(struct exchange *exchange);

/* Each of these answers and frees the exchange. They take over `body`. */
void exchange_send(struct exchange *exchange, int status, const char *content_type,
                   struct buf *body);
void exchange_send_json(struct exchange *exchange, int status, json_t *body);
void exchange_fail(struct exchange *exchange, const struct error *error);
void exchange_redirect(struct exchange *exchange, const char *url);

/* The same with a further member in the problem. It takes over `value`. */
void exchange_fail_with(struct exchange *exchange, const struct error *error, const char *member,
                        json_t *value);

/* These two send the error if there is one, and `body` is then empty or NULL. */
void exchange_send_result(struct exchange *exchange, int status, struct buf *body,
                          const struct error *error);
void exchange_send_json_result(struct exchange *exchange, int status, json_t *body,
                               const struct error *error);

/* For streaming_response.c, which answers in pieces. `request` is NULL if there is nobody to
 * answer. */
struct handed_over {
    struct exchanges *exchanges;
    struct st_h2o_req_t *request;
    struct connection *connection;
    int64_t started_us;
};

/* As exchange_is_abandoned(). */
bool handed_over_is_abandoned(const struct handed_over *handed);

struct answer_head {
    int status;
    const char *content_type;
    size_t size; /* SIZE_MAX if it is not known */
};

/* Frees the exchange. A HEAD request is answered here. */
struct handed_over exchange_hand_over(struct exchange *exchange, const struct answer_head *head);

/* For work that only writes JSON: the exchange's state, and a done_fn that sends it with 200. */
struct buf *exchange_new_body(struct exchange *exchange);
void exchange_send_body(void *exchange, const struct error *error);

/* A done_fn for an exchange: 204, or the error. */
void exchange_send_nothing(void *exchange, const struct error *error);

#define CONTENT_TYPE_JSON "application/json"
