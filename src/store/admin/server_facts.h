/* How a PostgreSQL server is set up, for `feedctl doctor`. */
#pragma once

#include "store/pg/store.h"

struct server_facts {
    int64_t version; /* as 150008 */
    bool is_utf8;
    int64_t clock_lead_ms; /* over this host's, beyond what the round trip explains */
    bool may_migrate;
    bool has_fsync;
    bool has_full_page_writes;
    bool has_lagging_standby; /* one that commits do not wait for */
    bool reads_committed;
    bool is_in_the_clear; /* over a network, without TLS */
    bool has_logical_wal;
    bool may_replicate;
    bool is_being_restored;
    int64_t schema; /* this and the rest are 0 without a schema that the role owns */
    int64_t cluster_id;
    int64_t id_lead_ms; /* of its last id over this host's clock */
};

/* It waits for its answer. */
bool server_facts_read(struct store *store, int node, struct server_facts *facts,
                       struct error *error);
