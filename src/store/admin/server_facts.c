#include "store/admin/server_facts.h"

#include <sys/param.h>

#include "base/clock.h"
#include "feed/id.h"
#include "server_facts.sql.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"
#include "store/schema/schema.h"

static void read_schema(struct lio_pg_row *row, void *result)
{
    struct server_facts *facts = result;
    facts->schema = lio_pg_next_int(row);
    facts->cluster_id = lio_pg_next_int(row);
}

static bool read_tables(struct store *store, int node, struct server_facts *facts,
                        struct error *error)
{
    int64_t last_id = 0;
    if (!store_read(store, node, SQL_SERVER_FACTS_OF_SCHEMA, NULL, read_schema, facts, error) ||
        (facts->schema == schema_version() && !store_read(store, node, SQL_SERVER_FACTS_OF_CLOCK,
                                                          NULL, rows_read_number, &last_id, error)))
        return false;
    facts->id_lead_ms = MAX(id_time_ms(last_id) - clock_wall_ms(), 0);
    return true;
}

bool server_facts_read(struct store *store, int node, struct server_facts *facts,
                       struct error *error)
{
    int64_t asked_ms = clock_wall_ms();
    PGresult *rows = store_wait(store, node, SQL_SERVER_FACTS, NULL, error);
    if (rows == NULL)
        return false;
    struct lio_pg_row row = {rows, 0, 0};
    *facts = (struct server_facts){.version = lio_pg_next_int(&row)};
    facts->is_utf8 = lio_pg_next_bool(&row);
    int64_t its_ms = lio_pg_next_int(&row);
    int64_t answered_ms = clock_wall_ms();
    facts->clock_lead_ms = its_ms - MIN(MAX(its_ms, asked_ms), answered_ms);
    facts->may_migrate = lio_pg_next_bool(&row);
    facts->has_fsync = lio_pg_next_bool(&row);
    facts->has_full_page_writes = lio_pg_next_bool(&row);
    facts->has_lagging_standby = lio_pg_next_bool(&row);
    facts->reads_committed = lio_pg_next_bool(&row);
    facts->is_in_the_clear = lio_pg_next_bool(&row);
    facts->has_logical_wal = lio_pg_next_bool(&row);
    facts->may_replicate = lio_pg_next_bool(&row);
    facts->is_being_restored = lio_pg_next_bool(&row);
    bool has_schema = lio_pg_next_bool(&row);
    PQclear(rows);
    return !has_schema || !facts->may_migrate || read_tables(store, node, facts, error);
}
