/* A request as handlers see it. It lives only until the handler returns. */
#pragma once

#include "feed/post_name.h"
#include "http/auth.h"
#include "http/exchange.h"
#include "http/target.h"
#include "http/vitals.h"
#include "service/stream/hub.h"

enum {
    REQUEST_BODY_MAX = 64 * 1024
};

/* `data` is NULL where there is none. */
struct bytes {
    const char *data;
    size_t size;
};

static inline bool bytes_equal(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

enum header {
    HEADER_AUTHORIZATION,
    HEADER_IDEMPOTENCY_KEY,
    HEADER_LAST_EVENT_ID,
    HEADER_ORIGIN,
    HEADER_REQUEST_ID,
    HEADER_COUNT,
};

struct console;

struct request {
    struct exchange *exchange;
    struct service *service;
    struct stream_hub *streams;
    const struct vitals *vitals; /* on the admin port */
    struct console *console;     /* on the admin port */
    const struct auth *auth;
    struct bytes method;
    struct bytes headers[HEADER_COUNT];
    struct bytes body;
    struct target target;

    /* Set once the route is known and the caller admitted. */
    int variant; /* the route's, where several share a handler */
    struct credential credential;
    struct actor actor;
};

/* Either answers the exchange, now or later, or returns false for the caller to send `error`. */
typedef bool handler_fn(struct request *request, struct error *error);

/* Makes a user of a name in the request, which `field` names in an error. */
bool request_user(const struct request *request, const char *field, const char *name,
                  struct user *user, struct error *error);

/* The user whose id is the second segment of the path. */
bool request_path_user(const struct request *request, struct user *user, struct error *error);

/* From a path that starts with /post/{id} or /users/{id}/posts/{key}. */
bool request_path_post(const struct request *request, struct post_name *name, struct error *error);

/* The body, which may have only `fields`, a list that ends with NULL. The caller owns it. */
json_t *request_object(const struct request *request, const char *const *fields,
                       struct error *error);

/* For a write that takes no fields: the body is empty, or an empty object. */
bool request_has_no_fields(const struct request *request, struct error *error);

/* The `limit` parameter, or its default. */
bool request_limit(const struct request *request, size_t *limit, struct error *error);

/* These three leave the flags as they are unless their parameter is given. */
bool request_flag(const struct request *request, const char *name, bool *flag, struct error *error);
bool request_exclusions(const struct request *request, unsigned *exclude, struct error *error);
bool request_with(const struct request *request, unsigned *with, struct error *error);

/* For a read on the actor's behalf. It lives as long as the exchange. */
const struct requester *request_requester(const struct request *request);
