/* Threads: a post with all that is above and below it, and taking a reply out. */
#include "base/part.h"
#include "feed/id.h"
#include "http/route.h"
#include "openapi.json.h"
#include "threads/detach_reply.h"
#include "threads/read_thread.h"

static void send_thread(void *exchange, const struct error *error)
{
    struct thread_page *page = exchange_state(exchange);
    struct buf body = page->json;
    if (error != NULL)
        buf_fini(&body);
    tree_walk_fini(&page->walk);
    exchange_send_result(exchange, 200, &body, error);
}

static bool get_thread(struct request *request, struct error *error)
{
    struct thread_page *page = exchange_new_state(request->exchange, sizeof *page);
    const char *cursor = target_value(&request->target, "cursor");
    page->requester = request_requester(request);
    page->is_first = cursor == NULL;
    if (!request_path_post(request, &page->post, error) ||
        !request_limit(request, &page->limit, error) || !request_with(request, &page->with, error))
        return false;
    if (cursor != NULL && !tree_walk_from_next(&page->walk, cursor))
        return error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a thread");
    read_thread(request->service, &request->actor, page, send_thread, request->exchange);
    return true;
}

static bool remove_reply(struct request *request, struct error *error)
{
    const char *last = request->target.segments[request->target.segment_count - 1];
    struct post_name post;
    int64_t reply;
    if (!request_path_post(request, &post, error) || !request_has_no_fields(request, error))
        return false;
    if (!id_parse(last, strlen(last), &reply))
        return error_set(error, STATUS_INVALID, "the reply in the path must be a post's id");
    detach_reply(request->service, &request->actor, &post, reply, exchange_send_nothing,
                 request->exchange);
    return true;
}

/* clang-format off */
static const struct route threads_routes[] = {
    {"GET",    "post/{}/thread",                  PORT_API, USER_OR_APP, SCOPE_READ,  LISTS, .handle = get_thread},
    {"GET",    "users/{}/posts/{}/thread",        PORT_API, USER_OR_APP, SCOPE_READ,  LISTS, .handle = get_thread},
    {"DELETE", "post/{}/replies/{}",              PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = remove_reply},
    {"DELETE", "users/{}/posts/{}/replies/{}",    PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = remove_reply},
    {0},
};
/* clang-format on */

const struct part threads_part = {
    .name = "threads", .routes = threads_routes, .openapi = JSON_OPENAPI};
