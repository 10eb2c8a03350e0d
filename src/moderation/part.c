/* Moderation: reports, the moderators' lists and log, and their page of the console. */
#include "base/part.h"

#include <sys/param.h>

#include "moderation/records.h"
#include "moderation/routes.h"
#include "moderation/store.h"
#include "openapi.json.h"
#include "service/worker/chore.h"

static void sweep(struct chore *chore, done_fn *done, void *context)
{
    reports_sweep(chore->service->store, chore->node, &chore->more, done, context);
}

static int64_t between_sweeps(const struct settings *settings)
{
    return MIN(settings->moderation.keep_ms, CHORE_RARELY_MS);
}

static const struct chore_kind chores[] = {{"closed reports", sweep, .pause_ms = between_sweeps},
                                           {0}};

const struct part moderation_part = {
    .name = "moderation",
    .routes = moderation_routes,
    .openapi = JSON_OPENAPI,
    .schema = &moderation_schema,
    .exports = moderation_exports,
    .erasures = moderation_erasures,
    .chores = chores,
};
