/* Notifications: the bell that tells users what has happened to them. group.h has the idea. */
#include "base/part.h"

#include "notifications/delivery_chores.h"
#include "notifications/records.h"
#include "notifications/routes.h"
#include "notifications/schema.h"
#include "notifications/stream.h"
#include "openapi.json.h"

static bool is_on(const struct settings *settings)
{
    return settings->notifications.enabled;
}

const struct part notifications_part = {
    .name = "notifications",
    .is_on = is_on,
    .routes = notifications_routes,
    .openapi = JSON_OPENAPI,
    .schema = &notifications_schema,
    .events = (const struct event_source *const[]){&notification_source, NULL},
    .exports = notification_exports,
    .user_fields = notification_user_fields,
    .erasures = notification_erasures,
    .chores = notification_chores,
};
