#include "markers/routes.h"

#include <inttypes.h>

#include "feed/fields.h"
#include "markers/read_marker.h"

static handler_fn get_marker, put_marker;

/* clang-format off */
const struct route markers_routes[] = {
    {"GET", "feed/marker", PORT_API, USER, SCOPE_READ,  "user", .handle = get_marker},
    {"PUT", "feed/marker", PORT_API, USER, SCOPE_REACT, "user", .handle = put_marker},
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

static bool answer(struct request *request, int64_t last_read)
{
    struct marker *marker = exchange_new_state(request->exchange, sizeof *marker);
    read_marker(request->service, request_requester(request), &request->actor.user, last_read,
                marker, send_marker, request->exchange);
    return true;
}

static bool get_marker(struct request *request, struct error *error)
{
    (void)error;
    return answer(request, 0);
}

static bool put_marker(struct request *request, struct error *error)
{
    static const char *const fields[] = {"last_read", NULL};
    int64_t last_read;
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL && field_read_id(object, "last_read", &last_read, error);
    json_decref(object);
    if (valid && last_read == 0)
        return error_set(error, STATUS_INVALID, "last_read is missing");
    return valid && answer(request, last_read);
}
