/* Requests to follow a private user. A follow, its end or a block settles one, in the core. */
#include "base/part.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"
#include "service/write/change_relation.h"

static bool get_requests(struct request *request, struct error *error)
{
    struct entry_query query = {COLLECTION_FOLLOW_REQUESTS, .target = request->actor.user.number};
    return answer_with_entry_users(request, "users", &query, NULL, error);
}

struct asking {
    struct user asker;
    struct user other;
};

/* The follow is refused just where a request is needed. */
static void ask_if_private(void *exchange, const struct error *error)
{
    const struct asking *asking = exchange_state(exchange);
    struct entry_change change = {
        asking->asker, {.collection = COLLECTION_FOLLOW_REQUESTS}, .action = ACTION_BEGIN};
    if (error != NULL && error->status == STATUS_PRIVATE)
        change_entry_on_user(exchange_service(exchange), &change, &asking->other,
                             exchange_send_nothing, exchange);
    else
        exchange_send_nothing(exchange, error);
}

static bool ask(struct request *request, struct error *error)
{
    struct asking *asking = exchange_new_state(request->exchange, sizeof *asking);
    if (!request_other_user(request, &asking->other, error) ||
        !request_has_no_fields(request, error))
        return false;
    asking->asker = request->actor.user;
    struct relation_change follow = {asking->asker, asking->other, RELATION_FOLLOWING,
                                     .action = ACTION_BEGIN};
    change_relation(request->service, &follow, false, ask_if_private, request->exchange);
    return true;
}

static bool withdraw(struct request *request, struct error *error)
{
    struct entry_change change = {
        request->actor.user, {.collection = COLLECTION_FOLLOW_REQUESTS}, .action = ACTION_END};
    struct user other;
    if (!request_other_user(request, &other, error) || !request_has_no_fields(request, error))
        return false;
    change_entry_on_user(request->service, &change, &other, exchange_send_nothing,
                         request->exchange);
    return true;
}

/* clang-format off */
static const struct route follow_requests_routes[] = {
    {"GET",    "follow-requests",     PORT_API, USER,        SCOPE_READ,  OWN_LISTS, .handle = get_requests},
    {"PUT",    "follow-requests/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = ask},
    {"DELETE", "follow-requests/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = withdraw},
    {0},
};
/* clang-format on */

const struct part follow_requests_part = {
    .name = "follow_requests", .routes = follow_requests_routes, .openapi = JSON_OPENAPI};
