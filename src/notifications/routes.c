#include "notifications/routes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "notifications/change_inbox.h"
#include "notifications/list_members.h"
#include "notifications/notify.h"
#include "notifications/render.h"

static handler_fn get_notifications, get_badge, get_members, put_seen, put_read, get_choices,
    patch_choices, set_mute, post_notification;

/* clang-format off */
const struct route notifications_routes[] = {
    {"GET",    "notifications",          PORT_API, USER, SCOPE_READ,  "user limit cursor since types with", .handle = get_notifications, .flags = ROUTE_SHEDS},
    {"GET",    "notifications/count",    PORT_API, USER, SCOPE_READ,  "user",    .handle = get_badge, .flags = ROUTE_SHEDS},
    {"GET",    "notifications/{}/users", PORT_API, USER, SCOPE_READ,  OWN_LISTS, .handle = get_members},
    {"PUT",    "notifications/seen",     PORT_API, USER, SCOPE_REACT, "user",    .handle = put_seen},
    {"PUT",    "notifications/{}/read",  PORT_API, USER, SCOPE_REACT, "user",    .handle = put_read},
    {"GET",    "notifications/settings", PORT_API, USER, SCOPE_READ,  "user",    .handle = get_choices},
    {"PATCH",  "notifications/settings", PORT_API, USER, SCOPE_REACT, "user",    .handle = patch_choices},
    {"PUT",    "post/{}/mute",           PORT_API, USER, SCOPE_REACT, "user",    .handle = set_mute, .variant = true},
    {"PUT",    "users/{}/posts/{}/mute", PORT_API, USER, SCOPE_REACT, "user",    .handle = set_mute, .variant = true},
    {"DELETE", "post/{}/mute",           PORT_API, USER, SCOPE_REACT, "user",    .handle = set_mute, .variant = false},
    {"DELETE", "users/{}/posts/{}/mute", PORT_API, USER, SCOPE_REACT, "user",    .handle = set_mute, .variant = false},
    {"POST",   "notifications",          PORT_API, APP,  0,           "",        .handle = post_notification},
    {0},
};
/* clang-format on */

/* Reading. ------------------------------------------------------------------------------------- */

static void send_bell(void *exchange, const struct error *error)
{
    struct bell *bell = exchange_state(exchange);
    struct buf body = {0};
    if (error == NULL)
        bell_render(bell, &body);
    bell_fini(bell);
    exchange_send_result(exchange, 200, &body, error);
}

static struct bell *new_bell(struct request *request)
{
    struct bell *bell = exchange_new_state(request->exchange, sizeof *bell);
    bell->user = request->actor.user;
    bell->requester = request_requester(request);
    return bell;
}

static bool read_types(const struct request *request, struct numbers *types, struct error *error)
{
    char *list = mem_copy_string(target_value(&request->target, "types"));
    bool valid = true;
    for (char *rest = list, *name; valid && (name = strsep(&rest, ",")) != NULL;) {
        valid = name_check("each of types", name, strlen(name), USER_NAME_MAX, error) &&
                (types->count < CHOICES_MAX ||
                 error_set(error, STATUS_INVALID, "types has more than %d", CHOICES_MAX));
        numbers_insert(types, notification_type_number(request->service->process->hash_key, name));
    }
    free(list);
    return valid;
}

static bool get_notifications(struct request *request, struct error *error)
{
    struct bell *bell = new_bell(request);
    if (!request_limit(request, &bell->limit, error) ||
        !request_walk(request, &bell->walk, error) ||
        !request_with(request, &bell->reader.posts.with, error) ||
        !read_types(request, &bell->types, error)) {
        bell_fini(bell);
        return false;
    }
    read_bell(request->service, bell, send_bell, request->exchange);
    return true;
}

static bool get_badge(struct request *request, struct error *error)
{
    (void)error;
    read_bell(request->service, new_bell(request), send_bell, request->exchange);
    return true;
}

static bool read_id(const struct request *request, int64_t *id, struct error *error)
{
    const char *text = request->target.segments[1];
    return id_parse(text, strlen(text), id) ||
           error_set(error, STATUS_INVALID, "the id in the path is not that of a notification");
}

static void send_members(void *exchange, const struct error *error)
{
    struct buf body = *(struct buf *)exchange_state(exchange);
    exchange_send_result(exchange, 200, &body, error);
}

static bool get_members(struct request *request, struct error *error)
{
    struct member_request wanted = {request->actor.user, .requester = request_requester(request)};
    if (!read_id(request, &wanted.id, error) || !request_limit(request, &wanted.limit, error) ||
        !request_position(request, &wanted.position, error) ||
        !request_with_profiles(request, &wanted.with_profiles, error))
        return false;
    list_members(request->service, &wanted,
                 exchange_new_state(request->exchange, sizeof(struct buf)), send_members,
                 request->exchange);
    return true;
}

/* The user's own changes. ---------------------------------------------------------------------- */

static bool put_seen(struct request *request, struct error *error)
{
    static const char *const fields[] = {"until", NULL};
    json_t *object = request_object(request, fields, error);
    if (object == NULL)
        return false;
    const char *until = json_string_value(field_get(object, "until"));
    struct walk walk;
    bool valid = until != NULL && walk_from_newer(&walk, until);
    json_decref(object);
    if (!valid)
        return error_set(error, STATUS_INVALID,
                         "until must be the \"newer\" of a page of notifications");
    change_inbox(request->service, &request->actor.user,
                 (struct inbox_change){INBOX_SEE, .number = walk.newer}, NULL,
                 exchange_send_nothing, request->exchange);
    return true;
}

static bool put_read(struct request *request, struct error *error)
{
    struct inbox_change change = {.action = INBOX_READ};
    if (!read_id(request, &change.number, error) || !request_has_no_fields(request, error))
        return false;
    change_inbox(request->service, &request->actor.user, change, NULL, exchange_send_nothing,
                 request->exchange);
    return true;
}

static void send_choices(void *exchange, const struct error *error)
{
    struct stored_inbox *stored = exchange_state(exchange);
    json_t *all = error == NULL ? choices_complete(stored->choices) : NULL;
    stored_inbox_fini(stored);
    exchange_send_json_result(exchange, 200, all, error);
}

static bool get_choices(struct request *request, struct error *error)
{
    (void)error;
    struct stored_inbox *stored = exchange_new_state(request->exchange, sizeof *stored);
    inbox_load(request->service->store, request->actor.user.number, stored, send_choices,
               request->exchange);
    return true;
}

static bool patch_choices(struct request *request, struct error *error)
{
    if (request->body.size == 0)
        return error_set(
            error, STATUS_INVALID,
            "the body is empty; send a JSON object, such as {\"like\": \"following\"}");
    json_t *choices = request_object(request, NULL, error);
    bool valid = choices != NULL && choices_check(choices, error);
    if (valid) {
        struct stored_inbox *stored = exchange_new_state(request->exchange, sizeof *stored);
        struct buf text = {0};
        value_render(choices, &text);
        change_inbox(request->service, &request->actor.user,
                     (struct inbox_change){INBOX_CHOOSE, .text = text.data}, &stored->choices,
                     send_choices, request->exchange);
        buf_fini(&text);
    }
    json_decref(choices);
    return valid;
}

static bool set_mute(struct request *request, struct error *error)
{
    struct post_name post;
    if (!request_path_post(request, &post, error) || !request_has_no_fields(request, error))
        return false;
    mute_thread(request->service, &request->actor.user, &post, request->variant,
                exchange_send_nothing, request->exchange);
    return true;
}

/* The app's own types. ------------------------------------------------------------------------- */

static void send_notified(void *exchange, const struct error *error)
{
    const struct notify_result *result = exchange_state(exchange);
    exchange_send_json_result(
        exchange, result->created ? 201 : 200,
        error == NULL ? json_pack("{s:o}", "id", json_sprintf("%" PRId64, result->id)) : NULL,
        error);
}

static bool post_notification(struct request *request, struct error *error)
{
    static const char *const fields[] = {"user", "type", "actor", "group", "data", "key", NULL};
    char retry_key[RETRY_KEY_MAX + 1];
    json_t *body = request_retry_key(request, retry_key, error)
                       ? request_object(request, fields, error)
                       : NULL;
    bool valid =
        body != NULL && notify(request->service, body, retry_key[0] != '\0' ? retry_key : NULL,
                               exchange_new_state(request->exchange, sizeof(struct notify_result)),
                               send_notified, request->exchange, error);
    json_decref(body);
    return valid;
}
