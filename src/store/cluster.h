/* Reads the installation's identity and shard map from the home server. */
#pragma once

#include "store/store.h"

/* The version of the tables that this build works with. */
enum {
    SCHEMA_VERSION = 1
};

/*
 * Fills `cluster`, which must live until `done`, and matches its servers with [servers] by name.
 * The error is STATUS_UNAVAILABLE where trying again may help, and says so if migrating would.
 */
void cluster_load(struct store *store, const struct settings *settings, struct cluster *cluster,
                  done_fn *done, void *context);

bool cluster_check_schema(const char *server, int64_t version, struct error *error);
