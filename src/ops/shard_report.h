/* What each server and each shard holds, and how busy it is. */
#pragma once

#include "ops/ops.h"
#include "store/admin/move.h"
#include "store/admin/shards.h"

enum {
    SHARD_REPORT_QUERY_TIMEOUT_MS = 600000
};

struct shard_report {
    const struct cluster *cluster;
    struct shard_usage shards[SHARD_COUNT];
    struct shard_usage servers[SERVERS_MAX];
    struct shard_usage total;
    struct move move;
};

/* Either way the caller ends with shard_report_fini(). */
bool shard_report_take(struct ops *ops, struct shard_report *report, struct error *error);
void shard_report_fini(struct shard_report *report);

json_t *shard_report_to_json(const struct shard_report *report);
const char *shard_report_owner(const struct shard_report *report, int shard);

/* From 0 to 1. */
double shard_share(int64_t part, int64_t total);
