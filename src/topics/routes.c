/* Topics: their feeds, and following them into the home feed. */
#include "base/part.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"

/* The variant is an enum relation_action. */
static bool set_follow(struct request *request, struct error *error)
{
    struct entry_change change = {request->actor.user,
                                  {.collection = COLLECTION_TOPICS},
                                  .action = (enum relation_action)request->variant};
    if (!request_path_entry(request, 1, &change.entry, error) ||
        !request_has_no_fields(request, error))
        return false;
    change_entry(request->service, &change, exchange_send_nothing, request->exchange);
    return true;
}

/* clang-format off */
static const struct route topics_routes[] = {
    {"GET",    "topics/{}/posts",   PORT_API, USER_OR_APP, SCOPE_READ,  PAGES " explain post", .handle = get_page, .variant = FEED_TOPIC, .flags = ROUTE_SHEDS},
    {"GET",    "topics",            PORT_API, USER,        SCOPE_READ,  "user limit cursor", .handle = get_entry_names, .variant = COLLECTION_TOPICS},
    {"PUT",    "topics/{}/follow",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_follow, .variant = ACTION_BEGIN},
    {"DELETE", "topics/{}/follow",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_follow, .variant = ACTION_END},
    {0},
};
/* clang-format on */

const struct part topics_part = {
    .name = "topics", .routes = topics_routes, .openapi = JSON_OPENAPI};
