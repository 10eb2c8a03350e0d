/* What each server and each shard holds, and how busy it is. */
#pragma once

#include <jansson.h>

#include "store/cluster/current_move.h"
#include "store/stats/shard_usage.h"

enum {
    SHARD_REPORT_QUERY_TIMEOUT_MS = 600000
};

struct shard_report {
    struct cluster cluster;
    struct shard_usage shards[SHARD_COUNT];
    struct shard_usage servers[SERVERS_MAX];
    struct shard_usage total;
    struct move move;
};

/* Either way the caller ends with shard_report_fini(). */
void shard_report_take(struct store *store, struct shard_report *report, done_fn *done,
                       void *context);
void shard_report_fini(struct shard_report *report);

json_t *shard_report_to_json(const struct shard_report *report);
const char *shard_report_owner(const struct shard_report *report, int shard);

/* From 0 to 1. */
double shard_share(int64_t part, int64_t total);
