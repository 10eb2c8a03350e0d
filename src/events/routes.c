#include "events/routes.h"

#include <sys/param.h>

#include "events/read_events.h"
#include "events/webhook_store.h"

static handler_fn get_events, get_webhook;

/* clang-format off */
const struct route events_routes[] = {
    {"GET", "events",          PORT_API,   APP, 0, "cursor limit", .handle = get_events},
    {"GET", "console/webhook", PORT_ADMIN, APP, 0, "",             .handle = get_webhook},
    {0},
};
/* clang-format on */

struct events_answer {
    struct event_page page;
    int64_t cursor; /* 0 without one */
};

static void send_events(void *exchange, const struct error *error)
{
    static const struct error gone = {
        STATUS_GONE, "events after this cursor are older than events.keep, and have been removed; "
                     "ask without a cursor for all that are left"};
    struct events_answer *answer = exchange_state(exchange);
    struct event_page page = answer->page;
    if (error == NULL && answer->cursor != 0 && answer->cursor < page.floor)
        error = &gone;
    struct cursor_text next = walk_to_newer(&(struct walk){.newer = page.position});
    json_t *body =
        error == NULL ? json_pack("{s:O, s:s}", "events", page.events, "next", next.text) : NULL;
    json_decref(page.events);
    exchange_send_json_result(exchange, 200, body, error);
}

static bool get_events(struct request *request, struct error *error)
{
    struct events_answer *answer = exchange_new_state(request->exchange, sizeof *answer);
    const char *cursor = target_value(&request->target, "cursor");
    struct walk walk = {0};
    if (cursor != NULL && !walk_from_newer(&walk, cursor))
        return error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a page of events");
    answer->page.position = walk.newer;
    answer->cursor = cursor != NULL ? MAX(walk.newer, 1) : 0;
    answer->page.limit = PAGE_LIMIT_MAX;
    if (target_value(&request->target, "limit") != NULL &&
        !request_limit(request, &answer->page.limit, error))
        return false;
    read_events(request->service, &answer->page, send_events, request->exchange);
    return true;
}

static void send_status(void *exchange, const struct error *error)
{
    json_t *status = error == NULL ? webhook_status_to_json(exchange_state(exchange)) : NULL;
    exchange_send_json_result(exchange, 200,
                              status != NULL ? json_pack("{s:o}", "webhook", status) : NULL, error);
}

static bool get_webhook(struct request *request, struct error *error)
{
    (void)error;
    if (request->service->process->settings->webhook.url == NULL)
        exchange_send_json(request->exchange, 200, json_pack("{s:n}", "webhook"));
    else
        webhook_read_status(request->service->store,
                            exchange_new_state(request->exchange, sizeof(struct webhook_status)),
                            send_status, request->exchange);
    return true;
}
