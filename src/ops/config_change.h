/* A change of the live settings, from the proposal to the last process that applies it. */
#pragma once

#include <jansson.h>

#include "ops/ops.h"
#include "store/cluster/settings_history.h"

struct config_change {
    const struct history_entry *before; /* the version in force */
    struct history_entry after;         /* the command sets `action`, `live` and `file` */
    bool dry_run;
    bool lists_overrides; /* names the values that differ from the file's */
    json_t *report;       /* of what was done, also after some failures; the caller frees it */
};

/* A change that changes nothing yet. */
struct config_change config_change_from(const struct history_entry *before);

/* Carries it out or, in a dry run, works out its effect. It may end inside the call. */
void config_change_apply(struct ops *ops, struct config_change *change, done_fn *done,
                         void *context);
