/* Every way in which an operation can fail, with the code and HTTP status that a caller sees. */
#pragma once

#include <stdbool.h>

/* name, stable code, HTTP status, title */
#define STATUS_TABLE(X)                                                          \
    X(STATUS_OK, "ok", 200, "OK")                                                \
    X(STATUS_INVALID, "invalid_request", 400, "Bad Request")                     \
    X(STATUS_UNAUTHORIZED, "unauthorized", 401, "Unauthorized")                  \
    X(STATUS_FORBIDDEN, "forbidden", 403, "Forbidden")                           \
    X(STATUS_BLOCKED, "blocked", 403, "Forbidden")                               \
    X(STATUS_PRIVATE, "private", 403, "Forbidden")                               \
    X(STATUS_SUSPENDED, "suspended", 403, "Forbidden")                           \
    X(STATUS_BANNED, "banned", 403, "Forbidden")                                 \
    X(STATUS_REPLIES_CLOSED, "replies_closed", 403, "Forbidden")                 \
    X(STATUS_MESSAGES_CLOSED, "messages_closed", 403, "Forbidden")               \
    X(STATUS_NOT_FOUND, "not_found", 404, "Not Found")                           \
    X(STATUS_BAD_METHOD, "method_not_allowed", 405, "Method Not Allowed")        \
    X(STATUS_CONFLICT, "conflict", 409, "Conflict")                              \
    X(STATUS_USER_COLLISION, "user_id_collision", 409, "Conflict")               \
    X(STATUS_POLL_CLOSED, "poll_closed", 409, "Conflict")                        \
    X(STATUS_MISSING_CHUNKS, "missing_chunks", 409, "Conflict")                  \
    X(STATUS_ALIAS_TAKEN, "alias_taken", 409, "Conflict")                        \
    X(STATUS_GONE, "gone", 410, "Gone")                                          \
    X(STATUS_ROLLED_BACK, "rolled_back", 410, "Gone")                            \
    X(STATUS_TOO_LARGE, "too_large", 413, "Content Too Large")                   \
    X(STATUS_BAD_RANGE, "bad_range", 416, "Range Not Satisfiable")               \
    X(STATUS_WRONG_HASH, "wrong_hash", 422, "Unprocessable Content")             \
    X(STATUS_BAD_PICTURE, "bad_picture", 422, "Unprocessable Content")           \
    X(STATUS_OVER_QUOTA, "quota_exceeded", 422, "Unprocessable Content")         \
    X(STATUS_KEY_REUSED, "idempotency_key_reused", 422, "Unprocessable Content") \
    X(STATUS_FOLLOW_LIMIT, "follow_limit", 422, "Unprocessable Content")         \
    X(STATUS_MUTE_LIMIT, "mute_limit", 422, "Unprocessable Content")             \
    X(STATUS_BLOCK_LIMIT, "block_limit", 422, "Unprocessable Content")           \
    X(STATUS_LIMIT, "limit_reached", 422, "Unprocessable Content")               \
    X(STATUS_RATE_LIMITED, "rate_limited", 429, "Too Many Requests")             \
    X(STATUS_INTERNAL, "internal", 500, "Internal Server Error")                 \
    X(STATUS_OVERLOADED, "overloaded", 503, "Service Unavailable")               \
    /* A server is up, but refuses this very request. */                         \
    X(STATUS_REFUSED, "unavailable", 503, "Service Unavailable")                 \
    /* A server refuses it because the caller's shard map is old. */             \
    X(STATUS_MOVED, "unavailable", 503, "Service Unavailable")                   \
    /* What would decide it is on its way, so the caller is to ask again. */     \
    X(STATUS_PENDING, "unavailable", 503, "Service Unavailable")                 \
    X(STATUS_UNAVAILABLE, "unavailable", 503, "Service Unavailable")

enum status {
#define X(name, code, http, title) name,
    STATUS_TABLE(X)
#undef X
};

const char *status_code(enum status status);
int status_http(enum status status);
const char *status_title(enum status status);

/*
 * A failure and its cause, in words for whoever sent the input. A function that can fail returns
 * false and sets one. A callback receives a pointer to one, which is NULL on success and lives
 * until the callback returns.
 */
struct error {
    enum status status;
    char detail[380];
};

/* Sets `error` and gives false, so that a caller can `return error_set(...)`. */
#define error_set(...) (error_format(__VA_ARGS__), false)

/* Sets `error` and returns it. The detail comes out as one line of valid UTF-8. */
struct error *error_format(struct error *error, enum status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts words before the detail, such as "line 7: ", and gives false. */
bool error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* An error that lives to the end of the enclosing block, to hand to a callback. */
#define ERROR(status, ...) error_format(&(struct error){0}, status, __VA_ARGS__)

/* Keeps the first failure of several steps. `error` may be NULL. */
void error_keep_first(struct error *first, const struct error *error);

/* `error` if it holds a failure, else NULL: the form that callbacks take. */
const struct error *error_if_any(const struct error *error);

/* How asynchronous work ends. Its results are in memory that the caller named and kept alive. */
typedef void done_fn(void *context, const struct error *error);
