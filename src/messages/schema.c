#include "messages/schema.h"

#include "routines.sql.h"
#include "schema.sql.h"

static const struct migration migrations[] = {
    {15, "add messages", SQL_MESSAGES_MIGRATION, NULL},
    {0},
};

static const struct sharded_table tables[] = {
    {.name = "conversations"},
    {.name = "conversation_members"},
    {.name = "messages"},
    {.name = "inbox_conversations", .erased_by = "owner"},
    {.name = "message_settings", .erased_by = "owner"},
    {0},
};

const struct schema messages_schema = {migrations, tables, SQL_MESSAGES_ROUTINES, NULL};
