/*
 * Brings one server's schema up to this program's. These calls wait for their answer, and can be
 * interrupted anywhere and repeated. Those that change anything need the admin lock (migrate.h).
 * `version` is the one that the server has, and 0 for an empty database.
 */
#pragma once

#include "base/progress.h"
#include "store/pg/store.h"
#include "store/schema/schema.h"

enum {
    UPGRADE_TASKS_MAX = 64,
};

struct task_list {
    const struct migration_task *items[UPGRADE_TASKS_MAX];
    size_t count;
};

/* The tasks that the server has left unfinished or has yet to get, in their order. */
bool upgrade_list_tasks(struct store *store, int node, int64_t version, struct task_list *tasks,
                        struct error *error);

/* Whether upgrade_prepare() does this task. */
bool upgrade_is_early(const struct migration_task *task, int64_t version);

/* Builds the indexes that need not wait for the switch. The old version goes on serving. */
bool upgrade_prepare(struct store *store, int node, int64_t version, progress_fn *progress,
                     struct error *error);

/* After that, runs the scripts, replaces the routines and raises the version, in one commit. */
bool upgrade_switch(struct store *store, int node, int64_t version, progress_fn *progress,
                    struct error *error);

/* After that, runs the remaining tasks. No move may be under way. */
bool upgrade_finish(struct store *store, int node, progress_fn *progress, struct error *error);

/* Fails unless every server has this program's version and no unfinished task. */
bool upgrade_check_finished(struct store *store, struct error *error);
