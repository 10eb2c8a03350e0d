/* Short links. link.h has the idea. */
#include "base/part.h"

#include "base/settings_doubt.h"
#include "feed/web_address.h"
#include "links/list_links.h"
#include "links/make_link.h"
#include "links/records.h"
#include "links/routes.h"
#include "openapi.json.h"
#include "routines.sql.h"
#include "schema.sql.h"
#include "service/worker/eraser.h"
#include "store/schema/schema.h"

static bool is_on(const struct settings *settings)
{
    return settings->links.base_url != NULL;
}

static void check_settings(struct settings *settings, const char *path, struct buf *mistakes)
{
    if (is_on(settings) && !base_url_settle(settings->links.base_url))
        settings_add_mistake(settings, path, mistakes, "links.base_url", BASE_URL_RULE);
}

static const struct migration migrations[] = {{17, "add short links", SQL_LINKS_MIGRATION, NULL},
                                              {0}};

static const struct sharded_table tables[] = {
    {.name = "links"}, {.name = "link_clicks"}, {.name = "user_links"}, {0}};

static const struct schema schema = {migrations, tables, SQL_LINKS_ROUTINES, NULL};

static void forget_user(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                        void *context)
{
    forget_links(service->store, user, unfinished, done, context);
}

static const struct erasure_task erasures[] = {{"links", forget_user}, {0}};

const struct part links_part = {
    .name = "links",
    .is_on = is_on,
    .check_settings = check_settings,
    .routes = links_routes,
    .openapi = JSON_OPENAPI,
    .schema = &schema,
    .exports = link_exports,
    .erasures = erasures,
    .records = link_records,
    .post_fields = link_fields,
};
