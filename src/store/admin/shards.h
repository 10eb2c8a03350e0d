/* The servers and their shards, as tools see them. These calls wait for their answer. */
#pragma once

#include <jansson.h>

#include "store/pg/store.h"

bool shards_set_weight(struct store *store, int node, int64_t weight, struct error *error);

/* Takes a server out of the map. It must have no shards, and an empty outbox. */
bool shards_retire_server(struct store *store, int node, struct error *error);

/*
 * Each adds to the array `faults` a sentence without its subject for what is wrong with a server:
 * in the shards that it owns and holds, and in its users' counts.
 */
bool shards_check_ownership(struct store *store, int node, json_t *faults, struct error *error);
bool shards_check_counts(struct store *store, int node, json_t *faults, struct error *error);
