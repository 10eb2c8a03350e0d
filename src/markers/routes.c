#include "markers/routes.h"

#include <inttypes.h>

#include "markers/read_marker.h"

static handler_fn get_marker, put_marker;

/* clang-format off */
const struct route markers_routes[] = {
    {"GET", "feed/marker", PORT_API, USER, SCOPE_READ,  "user repeats", .handle = get_marker, .flags = ROUTE_SHEDS},
    {"PUT", "feed/marker", PORT_API, USER, SCOPE_REACT, "user repeats", .handle = put_marker},
    {0},
};
/* clang-format on */

static json_t *render_marker(const struct marker *marker)
{
    return json_pack("{s:o?, s:I, s:o*}", "last_read",
                     marker->last_read != 0 ? json_sprintf("%" PRId64, marker->last_read) : NULL,
                     "unread", (json_int_t)marker->unread, "partial",
                     marker->partial ? json_true() : NULL);
}

static void send_marker(void *exchange, const struct error *error)
{
    exchange_send_json_result(
        exchange, 200, error == NULL ? render_marker(exchange_state(exchange)) : NULL, error);
}

static bool answer(struct request *request, struct marker_request *wanted, struct error *error)
{
    if (!request_flag(request, "repeats", &wanted->keeps_repeats, error))
        return false;
    struct marker *marker = exchange_new_state(request->exchange, sizeof *marker);
    wanted->user = request->actor.user;
    wanted->requester = request_requester(request);
    read_marker(request->service, wanted, marker, send_marker, request->exchange);
    return true;
}

static bool get_marker(struct request *request, struct error *error)
{
    return answer(request, &(struct marker_request){0}, error);
}

static bool put_marker(struct request *request, struct error *error)
{
    static const char *const fields[] = {"last_read", NULL};
    struct marker_request wanted = {0};
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL && post_name_read(&wanted.last_read, object, "last_read",
                                                  request->service->process->hash_key, error);
    json_decref(object);
    if (valid && !post_name_is_given(&wanted.last_read))
        return error_set(error, STATUS_INVALID, "last_read is missing");
    return valid && answer(request, &wanted, error);
}
