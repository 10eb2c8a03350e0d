/* Files, and the attachments of posts and messages. file.h has the idea. */
#include "base/part.h"

#include "base/settings_doubt.h"
#include "feed/web_address.h"
#include "files/attach.h"
#include "files/checkups.h"
#include "files/collect.h"
#include "files/depot.h"
#include "files/file_events.h"
#include "files/handlers.h"
#include "files/pictures.h"
#include "files/records.h"
#include "files/store_chunks.h"
#include "openapi.json.h"
#include "routines_chunks.sql.h"
#include "routines_files.sql.h"
#include "schema.sql.h"
#include "service/worker/eraser.h"
#include "store/schema/schema.h"

static bool is_on(const struct settings *settings)
{
    return settings->files.store != NULL;
}

static void check_settings(struct settings *settings, const char *path, struct buf *mistakes)
{
    const char *store = settings->files.store;
    const char *endpoint = settings->files.s3_endpoint;
    if (settings->files.base_url != NULL && !base_url_settle(settings->files.base_url))
        settings_add_mistake(settings, path, mistakes, "files.base_url", BASE_URL_RULE);
    if (endpoint != NULL && !base_url_settle(settings->files.s3_endpoint))
        settings_add_mistake(settings, path, mistakes, "files.s3_endpoint", BASE_URL_RULE);
    if (store == NULL || store[0] == '/')
        return;
    struct depot depot = depot_of(settings, 0);
    if (depot.kind != &s3_depot || depot.place[0] == '\0' ||
        depot.place[strspn(depot.place, "abcdefghijklmnopqrstuvwxyz0123456789.-")] != '\0')
        settings_add_mistake(settings, path, mistakes, "files.store",
                             "must be a path that starts with /, or s3:// and a bucket's name");
    else if (endpoint == NULL || settings->files.s3_access_key == NULL ||
             settings->files.s3_secret_key == NULL || settings->files.s3_region == NULL)
        settings_add_mistake(settings, path, mistakes, "files.store",
                             "needs files.s3_endpoint, files.s3_region, files.s3_access_key and "
                             "files.s3_secret_key");
}

static const struct migration migrations[] = {{16, "add files", SQL_FILES_MIGRATION, NULL}, {0}};

static const struct sharded_table tables[] = {
    {.name = "files", .erased_by = "owner"},
    {.name = "file_contents", .erased_by = "owner"},
    {.name = "file_usage", .erased_by = "owner"},
    {.name = "user_chunks"},
    {.name = "chunk_releases"},
    {.name = "chunk_holders"},
    {.name = "file_eras"},
    {0},
};

static const struct schema schema = {migrations, tables,
                                     SQL_CHUNKS_ROUTINES "\n" SQL_FILES_ROUTINES, NULL};

static int64_t between_collections(const struct settings *settings)
{
    return is_on(settings) ? 1000 : 0;
}

static int64_t between_watches(const struct settings *settings)
{
    return is_on(settings) ? 10 * 1000 : 0;
}

static int64_t between_pictures(const struct settings *settings)
{
    return is_on(settings) ? 200 : 0;
}

static const struct chore_kind chores[] = {
    {"unused chunks", collect_chunks, .pause_ms = between_collections},
    {"the owner of the store of files", watch_ownership, true, .pause_ms = between_watches},
    {"pictures", render_picture, .pause_ms = between_pictures},
    {0},
};

static void forget_chunks(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                          void *context)
{
    chunks_forget_user(service->store, user, unfinished, done, context);
}

static const struct erasure_task erasures[] = {{"chunks", forget_chunks}, {0}};

static const struct event_source *const events[] = {&file_events, NULL};

const struct part files_part = {
    .name = "files",
    .is_on = is_on,
    .check_settings = check_settings,
    .write_metrics = collector_write_metrics,
    .routes = files_routes,
    .openapi = JSON_OPENAPI,
    .schema = &schema,
    .events = events,
    .exports = file_exports,
    .erasures = erasures,
    .chores = chores,
    .records = file_records,
    .post_fields = attachment_fields,
    .checkups = file_checkups,
    .after_restore = "SELECT begin_file_era()",
};
