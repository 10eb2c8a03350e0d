/* Makes sure that a tick came from the database that the shard map names, and that it is fit. */
#pragma once

#include "service/context/service.h"
#include "store/log/tick.h"

/* Where no later tick can do better, it also ends the process. */
bool check_server(struct process *process, struct store *store, int node, const struct tick *tick,
                  struct error *error);
