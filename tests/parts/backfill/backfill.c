/* A part that is only a migration, with each kind of task. Its backfill visits every user. */
#include "backfill.sql.h"
#include "base/part.h"
#include "store/schema/schema.h"

static const struct migration_task tasks[] = {
    {"users_by_posts", .index = "users (posts)", .early_from = 1},
    {"visit_users", .backfill = SQL_VISIT_USERS, .table = "users"},
    {"visits_by_times", .index = "visits (times)"},
    {0},
};
static const struct migration migrations[] = {
    {1001, "visit every user", SQL_VISITS_MIGRATION, tasks},
    {0},
};
static const struct sharded_table tables[] = {{.name = "visits"}, {0}};
static const struct schema schema = {migrations, tables, SQL_VISITS_ROUTINES, NULL};

const struct part backfill_part = {.name = "backfill", .schema = &schema};
