/* What feedd asks of its servers. Pure. */
#pragma once

#include "cache/timeline_keys.h"
#include "feedctl/doctor/findings.h"
#include "store/admin/server_facts.h"

/* `cluster` has no id if the shard map could not be read. */
void judge_postgres(struct examined server, const struct server_facts *facts,
                    const struct cluster *cluster);
void judge_redis(struct examined redis, const struct redis_usage *usage);
