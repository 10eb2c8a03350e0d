/* Read markers: how far each user has read their feed, and how many posts are unread. */
#include "base/part.h"

#include "markers/records.h"
#include "markers/routes.h"
#include "markers/store.h"
#include "openapi.json.h"

const struct part markers_part = {
    .name = "markers",
    .routes = markers_routes,
    .openapi = JSON_OPENAPI,
    .schema = &markers_schema,
    .user_fields = markers_user_fields,
};
