#include "ops/versions.h"

#include <inttypes.h>

#include "base/settings_table.h"
#include "base/timestamp.h"

json_t *versions_live_to_json(const struct live_settings *live)
{
    json_t *values = json_object();
    SETTINGS_FOREACH (setting)
        if (setting->live)
            json_object_set_new(values, setting->key, live_setting_to_json(setting, live));
    return values;
}

json_t *versions_entry_to_json(const struct history_entry *entry)
{
    return json_pack("{s:I, s:s, s:s, s:s, s:o}", "version", entry->version, "changed_at",
                     timestamp_format(entry->changed_ms).text, "changed_by", entry->changed_by,
                     "action", entry->action, "settings", versions_live_to_json(&entry->live));
}

json_t *versions_to_json(const struct history *history)
{
    json_t *versions = json_array();
    for (size_t i = 0; i < history->count; i++)
        json_array_append_new(versions, versions_entry_to_json(&history->entries[i]));
    return json_pack("{s:o}", "versions", versions);
}

static const struct history_entry *find_version(const struct history *history, int64_t wanted)
{
    const struct live_settings *present = &history->entries[0].live;
    for (size_t i = 0; i < history->count; i++) {
        const struct history_entry *entry = &history->entries[i];
        if (wanted > 0 ? entry->version == wanted
                       : memcmp(&entry->live, present, sizeof *present) != 0)
            return entry;
    }
    return NULL;
}

bool versions_propose_rollback(const struct history *history, int64_t wanted,
                               struct config_change *change, struct buf *action,
                               struct error *error)
{
    const struct history_entry *target = find_version(history, wanted);
    if (target == NULL)
        return error_set(error, STATUS_NOT_FOUND, "there is no earlier version to go back to");
    change->after.live = target->live;
    buf_printf(action, "rollback to version %" PRId64, target->version);
    return true;
}
