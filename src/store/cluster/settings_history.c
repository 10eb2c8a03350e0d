#include "store/cluster/settings_history.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "settings_history.sql.h"
#include "store/admin/wait.h"

static bool read_entry(struct history_entry *entry, struct lio_pg_row row, struct error *error)
{
    entry->version = lio_pg_next_int(&row);
    entry->changed_ms = lio_pg_next_int(&row);
    entry->changed_by = lio_pg_next_text(&row);
    entry->action = lio_pg_next_text(&row);
    return live_settings_from_json(&entry->live, lio_pg_next_text(&row), error) &&
           live_settings_from_json(&entry->file, lio_pg_next_text(&row), error);
}

bool history_read(struct store *store, int64_t limit, const struct live_settings *defaults,
                  struct history *history, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, limit);
    PGresult *rows = store_wait(store, STORE_HOME, SQL_HISTORY_READ, &params, error);
    *history = (struct history){.rows = rows};
    if (rows == NULL)
        return false;
    history->count = (size_t)PQntuples(rows);
    history->entries = mem_new_array(history->count, sizeof *history->entries);
    for (size_t i = 0; i < history->count; i++) {
        history->entries[i] = (struct history_entry){.live = *defaults, .file = *defaults};
        if (!read_entry(&history->entries[i], (struct lio_pg_row){rows, (int)i, 0}, error))
            return false;
    }
    return history->count > 0 ||
           error_set(error, STATUS_UNAVAILABLE, "there are no settings; run `feedctl migrate`");
}

void history_fini(struct history *history)
{
    free(history->entries);
    PQclear(history->rows);
    *history = (struct history){0};
}

static void add_live(struct lio_pg_params *params, const struct live_settings *live)
{
    char *json = live_settings_to_json(live);
    lio_pg_add_text(params, json);
    free(json);
}

bool history_add(struct store *store, const struct history_entry *entry, struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, entry->version);
    lio_pg_add_text(&params, entry->changed_by);
    lio_pg_add_text(&params, entry->action);
    add_live(&params, &entry->live);
    add_live(&params, &entry->file);
    PGresult *rows = store_wait(store, STORE_HOME, SQL_HISTORY_ADD, &params, error);
    if (rows == NULL)
        return false;
    bool added = PQntuples(rows) == 1;
    PQclear(rows);
    return added || error_set(error, STATUS_CONFLICT,
                              "another change has just become version %" PRId64 ", so this one was "
                              "not applied; see `feedctl config history`, then try again",
                              entry->version);
}

bool threshold_cost_read(struct store *store, int64_t threshold, struct threshold_cost *cost,
                         struct error *error)
{
    *cost = (struct threshold_cost){0};
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, threshold);
        PGresult *rows = store_wait_by_map(store, node, SQL_THRESHOLD_COST, &params, error);
        if (rows == NULL)
            return false;
        struct lio_pg_row row = {rows, 0, 0};
        cost->pulled_authors += lio_pg_next_int(&row);
        cost->pulled_follows += lio_pg_next_int(&row);
        cost->posts += lio_pg_next_int(&row);
        cost->deliveries += lio_pg_next_int(&row);
        PQclear(rows);
    }
    return true;
}
