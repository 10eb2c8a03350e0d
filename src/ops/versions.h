/* The versions of the live settings: as JSON, and going back to one. */
#pragma once

#include "ops/config_change.h"

json_t *versions_live_to_json(const struct live_settings *live);
json_t *versions_entry_to_json(const struct history_entry *entry);
json_t *versions_to_json(const struct history *history);

/* Proposes the values of version `wanted` or, for 0, the newest that are not the present ones. */
bool versions_propose_rollback(const struct history *history, int64_t wanted,
                               struct config_change *change, struct buf *action,
                               struct error *error);
