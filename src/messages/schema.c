#include "messages/schema.h"

#include "base/settings.h"
#include "feed/act.h"
#include "routines.sql.h"
#include "schema.sql.h"
#include "tallies.sql.h"

static const struct migration migrations[] = {
    {15, "add messages", SQL_MESSAGES_MIGRATION, NULL},
    {0},
};

static const struct sharded_table tables[] = {
    {.name = "conversations"},
    {.name = "conversation_members"},
    {.name = "messages"},
    {.name = "message_tallies"},
    {.name = "inbox_conversations", .erased_by = "owner"},
    {.name = "message_settings", .erased_by = "owner"},
    {.name = "pending_renewals", .erased_by = "author", .queued_at = "since"},
    {0},
};

static int64_t heard_kinds(const struct settings *settings)
{
    return settings->messages.enabled ? act_bit(ACT_SUSPENSION_CHANGED) : 0;
}

static const struct act_listener listener = {"queue_renewals", .kinds = heard_kinds};

const struct schema messages_schema = {migrations, tables,
                                       SQL_MESSAGES_TALLIES SQL_MESSAGES_ROUTINES, &listener};
