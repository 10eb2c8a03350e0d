#include "notifications/schema.h"

#include "base/settings.h"
#include "feed/act.h"
#include "routines.sql.h"
#include "schema.sql.h"

static const struct migration_task indexes[] = {
    {"entries_reactors", .index = SQL_INDEX_OF_REACTORS},
    {"author_posts_reposters", .index = SQL_INDEX_OF_REPOSTERS},
    {"relations_new_followers", .index = SQL_INDEX_OF_NEW_FOLLOWERS}, /* without imported ones */
    {0},
};

static const struct migration migrations[] = {
    {11, "add notifications", SQL_NOTIFICATIONS_MIGRATION, indexes},
    {0},
};

static const struct sharded_table tables[] = {
    {.name = "pending_notifications", .queued_at = "since"},
    {.name = "notices", .erased_by = "recipient"},
    {.name = "inboxes", .erased_by = "owner"},
    {.name = "app_notifications", .erased_by = "recipient"},
    {0},
};

static int64_t heard_kinds(const struct settings *settings)
{
    int64_t kinds = act_bit(ACT_POST_LINKED);
    for (int kind = ACT_POST_DELETED; kind <= ACT_FOLLOW_REQUEST_ACCEPTED; kind++)
        kinds |= act_bit(kind);
    return settings->notifications.enabled ? kinds : 0;
}

static const struct act_listener listener = {"queue_notifications", .kinds = heard_kinds,
                                             .lag = SQL_LATE_CAUSES};

const struct schema notifications_schema = {migrations, tables, SQL_NOTIFICATIONS_ROUTINES,
                                            &listener};
