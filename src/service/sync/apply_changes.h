/* Keeps a process's caches and settings true by what a tick has read. */
#pragma once

#include "service/context/service.h"
#include "store/log/tick.h"

/* Each takes what was read from server `tick->node` of `cluster`. */
void apply_changes(struct process *process, const struct cluster *cluster, const struct tick *tick);

/* `map_version` is the map under which the server summed the counts, or 0 if that is not known. */
void apply_pending(struct process *process, const struct tick *tick, int64_t map_version);

/* Invalidates all that the change log keeps current. */
void apply_invalidation(struct process *process, const struct tick *tick);

/* In place of the first two, if the server's log no longer reaches back to the last tick. */
void apply_gap(struct process *process, const struct tick *tick);

/* How many pulled posts to ask a server's snapshot for. */
size_t snapshot_size(const struct process *process, const struct cluster *cluster);

/* The snapshot was read after `tick`. */
void apply_snapshot(struct process *process, const struct cluster *cluster, const struct tick *tick,
                    const struct tick_snapshot *snapshot);

/* For a tick of the home server that has brought new live settings. */
void apply_settings(const struct process *process, const struct tick *tick,
                    struct view_state *state);
