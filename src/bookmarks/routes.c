/* Posts that a user keeps at hand: bookmarks for themselves, and pins for others. */
#include "base/part.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"

static const struct error *check_own(struct service *service, const struct entry_change *change,
                                     const struct rendered_post *post, struct error *error)
{
    (void)service;
    return post->author == change->owner.number
               ? NULL
               : error_format(error, STATUS_FORBIDDEN, "this post is another user's");
}

/* The variant is an enum relation_action. */
static bool keep(struct request *request, enum collection collection, entry_check_fn *check,
                 struct error *error)
{
    struct entry_change change = {request->actor.user,
                                  {.collection = collection},
                                  .action = (enum relation_action)request->variant};
    struct post_name post;
    if (!request_path_post(request, &post, error) || !request_has_no_fields(request, error))
        return false;
    change_entry_on_post(request->service, &change, &post, check, exchange_send_nothing,
                         request->exchange);
    return true;
}

static bool set_bookmark(struct request *request, struct error *error)
{
    return keep(request, COLLECTION_BOOKMARKS, NULL, error);
}

static bool set_pin(struct request *request, struct error *error)
{
    return keep(request, COLLECTION_PINS, check_own, error);
}

/* clang-format off */
static const struct route bookmarks_routes[] = {
    {"GET",    "bookmarks",                       PORT_API, USER,        SCOPE_READ,  "user limit cursor exclude with order", .handle = get_page, .variant = FEED_BOOKMARKS},
    {"GET",    "users/{}/pins",                   PORT_API, USER_OR_APP, SCOPE_READ,  LISTS " exclude order", .handle = get_page, .variant = FEED_PINS},
    {"PUT",    "post/{}/bookmark",                PORT_API, USER,        SCOPE_REACT, "user", .handle = set_bookmark, .variant = ACTION_BEGIN},
    {"PUT",    "users/{}/posts/{}/bookmark",      PORT_API, USER,        SCOPE_REACT, "user", .handle = set_bookmark, .variant = ACTION_BEGIN},
    {"DELETE", "post/{}/bookmark",                PORT_API, USER,        SCOPE_REACT, "user", .handle = set_bookmark, .variant = ACTION_END},
    {"DELETE", "users/{}/posts/{}/bookmark",      PORT_API, USER,        SCOPE_REACT, "user", .handle = set_bookmark, .variant = ACTION_END},
    {"PUT",    "post/{}/pin",                     PORT_API, USER,        SCOPE_REACT, "user", .handle = set_pin, .variant = ACTION_BEGIN},
    {"PUT",    "users/{}/posts/{}/pin",           PORT_API, USER,        SCOPE_REACT, "user", .handle = set_pin, .variant = ACTION_BEGIN},
    {"DELETE", "post/{}/pin",                     PORT_API, USER,        SCOPE_REACT, "user", .handle = set_pin, .variant = ACTION_END},
    {"DELETE", "users/{}/posts/{}/pin",           PORT_API, USER,        SCOPE_REACT, "user", .handle = set_pin, .variant = ACTION_END},
    {0},
};
/* clang-format on */

const struct part bookmarks_part = {
    .name = "bookmarks", .routes = bookmarks_routes, .openapi = JSON_OPENAPI};
