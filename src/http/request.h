/* A request as handlers see it. It lives only until the handler returns. */
#pragma once

#include "feed/cursor.h"
#include "feed/entry.h"
#include "feed/feed.h"
#include "feed/relation.h"
#include "feed/ruling.h"
#include "http/auth.h"
#include "http/exchange.h"
#include "http/target.h"
#include "http/vitals.h"
#include "service/read/visible_posts.h"
#include "service/stream/hub.h"

enum {
    REQUEST_BODY_MAX = 64 * 1024,
    LARGE_BODY_MAX = 4 << 20,
    RETRY_KEY_MAX = 255,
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
    HEADER_REQUEST_ID, /* from here on they may be repeated, and the last one counts */
    HEADER_IF_NONE_MATCH,
    HEADER_IF_RANGE,
    HEADER_RANGE,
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
    int64_t now_us; /* when it came, or was tried again */
    struct bytes method;
    struct bytes headers[HEADER_COUNT];
    struct bytes body;
    struct target target;

    /* Set once the route is known and the caller admitted. */
    int variant; /* the route's, where several share a handler */
    struct credential credential;
    struct actor actor;
    struct error unusual; /* what would have refused a caller who only moderates */
};

/* Either answers the exchange, now or later, or returns false for the caller to send `error`. */
typedef bool handler_fn(struct request *request, struct error *error);

/* For a handler that gets requests without a token. For others, dispatch.c has done it. */
bool request_check_ready(const struct request *request, struct error *error);

/* On a route that also moderates: for what is no moderation, and for what is. */
bool request_check_usual(const struct request *request, struct error *error);
bool request_check_moderates(const struct request *request, struct error *error);

/* Who the caller is, and the field "reason" of `object`, which may be NULL. */
bool request_ruling(const struct request *request, const json_t *object, struct ruling *ruling,
                    struct error *error);

/* Makes a user of a name in the request, which `field` names in an error. */
bool request_user(const struct request *request, const char *field, const char *name,
                  struct user *user, struct error *error);

/* Those that a repeated parameter names. `*count` starts as zero. */
bool request_users(const struct request *request, const char *name,
                   struct user users[PAGE_LIMIT_MAX], size_t *count, struct error *error);

struct post_ids {
    size_t count;
    int64_t ids[PAGE_LIMIT_MAX];
};

/* Those in a parameter, if it is given, with commas between them. It keeps the first of each. */
bool request_post_ids(const struct request *request, const char *name, struct post_ids *posts,
                      struct error *error);

/* The user whose id is the second segment of the path. */
bool request_path_user(const struct request *request, struct user *user, struct error *error);

/* From a path that starts with /post/{id} or /users/{id}/posts/{key}. */
bool request_path_post(const struct request *request, struct post_name *name, struct error *error);

/* The user whose id is the last segment, who must be another than the actor. */
bool request_other_user(const struct request *request, struct user *user, struct error *error);

/* The group whose name is the second segment. */
bool request_path_group(const struct request *request, struct user *group, struct error *error);

/* Gives an entry the name that a segment has. A negative `index` counts from the end. */
bool request_path_entry(const struct request *request, int index, struct entry *entry,
                        struct error *error);

/* The feed of that kind which the path names. */
bool request_path_feed(const struct request *request, enum feed_kind kind, struct feed_name *name,
                       struct error *error);

/* The body, which may have only `fields`, a list that ends with NULL. The caller owns it. */
json_t *request_object(const struct request *request, const char *const *fields,
                       struct error *error);

/* For a write that takes no fields: the body is empty, or an empty object. */
bool request_has_no_fields(const struct request *request, struct error *error);

/* As request_object(), where an empty body stands for an empty object. */
json_t *request_optional_object(const struct request *request, const char *const *fields,
                                struct error *error);

/* The header Idempotency-Key. `key` is empty without one. */
bool request_retry_key(const struct request *request, char key[RETRY_KEY_MAX + 1],
                       struct error *error);

/* For a write that can end by itself: the body is empty, or has a time to come as "until". */
bool request_until(const struct request *request, int64_t *until_ms, struct error *error);

/* The same from a body that has other fields too. */
bool request_until_in(const struct request *request, const json_t *object, int64_t *until_ms,
                      struct error *error);

/* The parameters `cursor` and `since` of a list that is ordered by id. */
bool request_walk(const struct request *request, struct walk *walk, struct error *error);

/* The `cursor` parameter of a list that is ordered by when each item was added. */
bool request_position(const struct request *request, struct list_position *position,
                      struct error *error);

/* The `limit` parameter, or its default. */
bool request_limit(const struct request *request, size_t *limit, struct error *error);

/* These three leave the flags as they are unless their parameter is given. */
bool request_flag(const struct request *request, const char *name, bool *flag, struct error *error);
bool request_exclusions(const struct request *request, unsigned *exclude, struct error *error);
bool request_with(const struct request *request, unsigned *with, struct error *error);

/* The parameter `with` of a list of users. */
bool request_with_profiles(const struct request *request, bool *wanted, struct error *error);

/* Sets what the list is to have with its posts. */
bool request_list_with(const struct request *request, struct visible_posts *list,
                       struct error *error);

/* For a read on the actor's behalf. It lives as long as the exchange. */
const struct requester *request_requester(const struct request *request);
