/* Keeps a process's caches true by what a tick has read. */
#pragma once

#include "service/service.h"
#include "store/tick.h"

void apply_changes(struct process *process, const struct tick *tick);

/* How many pulled posts to ask each server's basis for. */
size_t basis_size(const struct process *process);

/* Starts afresh from a server's basis, which was read after `tick`. */
void apply_basis(struct process *process, int node, const struct tick *tick,
                 const struct tick_basis *basis);
