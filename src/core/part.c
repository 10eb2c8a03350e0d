/* The home feed, with its posts, users, relations and likes, registered as any part is. */
#include "base/part.h"

#include "http/routes.h"
#include "service/read/export_records.h"
#include "service/worker/core_chores.h"
#include "service/worker/erase_records.h"
#include "service/write/core_jobs.h"
#include "store/schema/schema.h"

const struct part core_part = {
    .name = "core",
    .routes = core_routes,
    .openapi = core_openapi,
    .schema = &core_schema,
    .jobs = core_jobs,
    .exports = core_exports,
    .erasures = core_erasures,
    .chores = core_chores,
};
