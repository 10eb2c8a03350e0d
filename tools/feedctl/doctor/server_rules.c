#include "feedctl/doctor/server_rules.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/schema/schema.h"

enum {
    POSTGRES_MIN = 15,
    REDIS_MIN = 7,
    VERSION_NUMBER_SCALE = 10000,
    SKEW_NOTICED_MS = 1000,
    SKEW_HARMFUL_MS = 60000,
};

static const char *on_or_off(bool is_on)
{
    return is_on ? "on" : "off";
}

static void judge_database(struct examined server, const struct server_facts *facts,
                           const struct cluster *cluster)
{
    int64_t major = facts->version / VERSION_NUMBER_SCALE;
    findings_add(server, "version", major >= POSTGRES_MIN, VERDICT_FAILURE,
                 "Upgrade to PostgreSQL 15 or later.", "PostgreSQL %" PRId64 ".%" PRId64, major,
                 facts->version % VERSION_NUMBER_SCALE);
    findings_add(server, "encoding", facts->is_utf8, VERDICT_FAILURE,
                 "Create the database with ENCODING 'UTF8'.", facts->is_utf8 ? "UTF8" : "not UTF8");
    findings_add(
        server, "rights", facts->may_migrate, VERDICT_FAILURE,
        "Make feedd's role the owner of the database, and of the schema feedd if there is one.",
        "the role %s own feedd's tables", facts->may_migrate ? "can" : "cannot");
    if (facts->is_being_restored)
        findings_add(
            server, "restore", false, VERDICT_FAILURE,
            "Stop feedd and run `feedctl restore` again. Until then, erased users may be back.",
            "a restore is unfinished");
    if (!facts->may_migrate)
        return;
    findings_add(server, "schema", facts->schema == schema_version(), VERDICT_FAILURE,
                 facts->schema > schema_version() ? "Install the newer release."
                                                  : "Run `feedctl migrate`.",
                 "version %" PRId64 ", and this program's is %d", facts->schema, schema_version());
    if (cluster->id != 0 && facts->cluster_id != 0 && facts->cluster_id != cluster->id)
        findings_add(server, "identity", false, VERDICT_FAILURE, "Correct its connection string.",
                     "it belongs to another installation than the home server");
}

static void judge_durability(struct examined server, const struct server_facts *facts)
{
    findings_add(server, "fsync", facts->has_fsync, VERDICT_FAILURE,
                 "Set fsync = on, or a power cut can lose acknowledged writes.", "%s",
                 on_or_off(facts->has_fsync));
    findings_add(server, "full_page_writes", facts->has_full_page_writes, VERDICT_WARNING,
                 "Set full_page_writes = on, unless the storage never tears a page.", "%s",
                 on_or_off(facts->has_full_page_writes));
    findings_add(server, "standby", !facts->has_lagging_standby, VERDICT_WARNING,
                 "Set synchronous_standby_names, or a failover can lose acknowledged writes.",
                 facts->has_lagging_standby ? "commits wait for no standby"
                                            : "none is asynchronous");
}

static void judge_clocks(struct examined server, const struct server_facts *facts)
{
    int64_t skew_ms = labs(facts->clock_lead_ms);
    findings_add(server, "clock", skew_ms <= SKEW_NOTICED_MS,
                 skew_ms > SKEW_HARMFUL_MS ? VERDICT_FAILURE : VERDICT_WARNING,
                 "Run NTP on both hosts. Posts are dated and ordered by the servers' clocks.",
                 "%" PRId64 " ms %s this host's", skew_ms,
                 facts->clock_lead_ms < 0 ? "behind" : "ahead of");
    findings_add(
        server, "ids", facts->id_lead_ms <= SKEW_NOTICED_MS, VERDICT_WARNING,
        "Correct the clock that ran ahead. Ids never go back, so new posts are dated too late until that time comes.",
        "the last is %" PRId64 " ms in the future", facts->id_lead_ms);
}

static void judge_connections(struct examined server, const struct server_facts *facts)
{
    findings_add(
        server, "isolation", facts->reads_committed, VERDICT_WARNING,
        "Behind a pooler, run ALTER ROLE ... SET default_transaction_isolation = 'read committed'.",
        "the role's default is %sread committed", facts->reads_committed ? "" : "not ");
    findings_add(server, "tls", !facts->is_in_the_clear, VERDICT_WARNING,
                 "Add sslmode=verify-full to the connection string.",
                 facts->is_in_the_clear ? "the connection is in the clear"
                                        : "the connection is encrypted or local");
}

/* One server needs none of this until a second comes. */
static void judge_moves(struct examined server, const struct server_facts *facts)
{
    findings_add(server, "wal_level", facts->has_logical_wal, VERDICT_WARNING,
                 "To move shards, set wal_level = logical and restart the server.",
                 facts->has_logical_wal ? "logical" : "not logical");
    findings_add(
        server, "rights to move", facts->may_replicate, VERDICT_WARNING,
        "To move shards, give the role REPLICATION and pg_create_subscription, which PostgreSQL has from 16 on.",
        "the role %s replicate", facts->may_replicate ? "may" : "may not");
}

void judge_postgres(struct examined server, const struct server_facts *facts,
                    const struct cluster *cluster)
{
    judge_database(server, facts, cluster);
    judge_durability(server, facts);
    judge_clocks(server, facts);
    judge_connections(server, facts);
    if (cluster_server_count(cluster) > 1)
        judge_moves(server, facts);
}

void judge_redis(struct examined redis, const struct redis_usage *usage)
{
    findings_add(redis, "version", usage->oldest_version >= REDIS_MIN, VERDICT_FAILURE,
                 "Upgrade to Redis 7 or later, or to Valkey.", "it speaks Redis %" PRId64,
                 usage->oldest_version);
    findings_add(redis, "maxmemory", !usage->is_unbounded, VERDICT_WARNING,
                 "Set maxmemory, or Redis can take all of its host's memory.",
                 usage->is_unbounded ? "not set" : "set");
    findings_add(
        redis, "eviction", !usage->refuses_when_full, VERDICT_FAILURE,
        "Set maxmemory-policy allkeys-lru, or pages are read from PostgreSQL once Redis is full.",
        usage->refuses_when_full ? "the policy is noeviction"
                                 : "timelines are evicted when it is full");
}
