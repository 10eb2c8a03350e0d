/* Keeps a process's caches true by what a tick has read. */
#pragma once

#include "service/context/service.h"
#include "store/log/tick.h"

/* Each takes what was read from server `tick->node` of `cluster`. */
void apply_changes(struct process *process, const struct cluster *cluster, const struct tick *tick);

/* In place of that, if the server's log no longer reaches back to the last tick. */
void apply_gap(struct process *process, const struct tick *tick);

/* How many pulled posts to ask a server's basis for. */
size_t basis_size(const struct process *process, const struct cluster *cluster);

/* The basis was read after `tick`. */
void apply_basis(struct process *process, const struct cluster *cluster, const struct tick *tick,
                 const struct tick_basis *basis);
