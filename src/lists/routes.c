/* Lists: feeds of the authors whom a user has chosen, which only that user reads. */
#include "base/part.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"

static bool get_members(struct request *request, struct error *error)
{
    struct entry list = {.collection = COLLECTION_LIST_MEMBERS};
    return request_path_entry(request, 1, &list, error) &&
           answer_with_entry_users(request, "users",
                                   &(struct entry_query){list.collection, list.tag,
                                                         .owner = request->actor.user.number},
                                   NULL, error);
}

/* The variant is an enum relation_action. */
static bool set_member(struct request *request, struct error *error)
{
    struct entry_change change = {request->actor.user,
                                  {.collection = COLLECTION_LIST_MEMBERS},
                                  .action = (enum relation_action)request->variant};
    struct user member;
    if (!request_path_entry(request, 1, &change.entry, error) ||
        !request_user(request, "the user id in the path", request->target.segments[3], &member,
                      error) ||
        !request_has_no_fields(request, error))
        return false;
    change_entry_on_user(request->service, &change, &member, exchange_send_nothing,
                         request->exchange);
    return true;
}

static bool remove_list(struct request *request, struct error *error)
{
    struct entry_change change = {
        request->actor.user, {.collection = COLLECTION_LISTS}, .action = ACTION_END};
    if (!request_path_entry(request, 1, &change.entry, error) ||
        !request_has_no_fields(request, error))
        return false;
    change_entry(request->service, &change, exchange_send_nothing, request->exchange);
    return true;
}

/* clang-format off */
static const struct route lists_routes[] = {
    {"GET",    "lists/{}/posts",       PORT_API, USER,        SCOPE_READ,  OWN_PAGES " explain post", .handle = get_page, .variant = FEED_LIST, .flags = ROUTE_SHEDS},
    {"GET",    "lists",                PORT_API, USER,        SCOPE_READ,  "user limit cursor", .handle = get_entry_names, .variant = COLLECTION_LISTS},
    {"GET",    "lists/{}/members",     PORT_API, USER,        SCOPE_READ,  OWN_LISTS, .handle = get_members},
    {"PUT",    "lists/{}/members/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_member, .variant = ACTION_BEGIN},
    {"DELETE", "lists/{}/members/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_member, .variant = ACTION_END},
    {"DELETE", "lists/{}",             PORT_API, USER,        SCOPE_GRAPH, "user", .handle = remove_list},
    {0},
};
/* clang-format on */

const struct part lists_part = {.name = "lists", .routes = lists_routes, .openapi = JSON_OPENAPI};
