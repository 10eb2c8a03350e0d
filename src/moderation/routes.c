#include "moderation/routes.h"

#include "desk.html.h"
#include "desk.js.h"
#include "http/handlers.h"
#include "moderation/handlers.h"

static bool get_desk(struct request *request, struct error *error)
{
    (void)error;
    send_asset(request->exchange, request->variant ? CONTENT_TYPE_SCRIPT : CONTENT_TYPE_HTML,
               request->variant ? JS_DESK : HTML_DESK);
    return true;
}

/* clang-format off */
const struct route moderation_routes[] = {
    {"POST",   "reports",                  PORT_API, USER,      SCOPE_REACT, "user", .handle = post_report},
    {"GET",    "reports",                  PORT_API, MODERATOR, SCOPE_READ,  "user limit cursor group state", .handle = get_queue},
    {"GET",    "reports/{}",               PORT_API, MODERATOR, SCOPE_READ,  "user limit cursor", .handle = get_reports},
    {"PATCH",  "reports/{}",               PORT_API, MODERATOR, SCOPE_GRAPH, "user", .handle = patch_item},
    {"PUT",    "post/{}/hidden",           PORT_API, MODERATOR, SCOPE_GRAPH, "user", .handle = set_hidden, .variant = true},
    {"DELETE", "post/{}/hidden",           PORT_API, MODERATOR, SCOPE_GRAPH, "user", .handle = set_hidden, .variant = false},
    {"PUT",    "users/{}/posts/{}/hidden", PORT_API, MODERATOR, SCOPE_GRAPH, "user", .handle = set_hidden, .variant = true},
    {"DELETE", "users/{}/posts/{}/hidden", PORT_API, MODERATOR, SCOPE_GRAPH, "user", .handle = set_hidden, .variant = false},
    {"PUT",    "users/{}/suspended",       PORT_API, MODERATOR, SCOPE_MODERATE, "user", .handle = set_suspended, .variant = true},
    {"DELETE", "users/{}/suspended",       PORT_API, MODERATOR, SCOPE_MODERATE, "user", .handle = set_suspended, .variant = false},
    {"GET",    "moderation/posts",         PORT_API, MODERATOR, SCOPE_READ,  "user limit cursor group state", .handle = get_moderated_posts},
    {"GET",    "moderation/users",         PORT_API, MODERATOR, SCOPE_MODERATE, "user limit cursor state", .handle = get_moderated_users},
    {"GET",    "moderation/log",           PORT_API, MODERATOR, SCOPE_READ,  "user limit cursor group about", .handle = get_log},

    {"GET",    "moderation",               PORT_ADMIN, ANYONE, 0, NULL, .handle = get_desk, .variant = false},
    {"GET",    "console/desk.js",          PORT_ADMIN, ANYONE, 0, NULL, .handle = get_desk, .variant = true},
    {0},
};
/* clang-format on */
