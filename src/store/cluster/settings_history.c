#include "store/cluster/settings_history.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "settings_history.sql.h"
#include "store/pg/rows.h"

struct history_call {
    struct history *history; /* of a read */
    struct live_settings defaults;
    int64_t version; /* of an addition */
    done_fn *done;
    void *context;
};

static bool read_entry(struct history_entry *entry, struct lio_pg_row row, struct error *error)
{
    entry->version = lio_pg_next_int(&row);
    entry->changed_ms = lio_pg_next_int(&row);
    entry->changed_by = lio_pg_next_text(&row);
    entry->action = lio_pg_next_text(&row);
    return live_settings_from_json(&entry->live, lio_pg_next_text(&row), error) &&
           live_settings_from_json(&entry->file, lio_pg_next_text(&row), error);
}

static bool read_entries(struct history *history, const PGresult *given,
                         const struct live_settings *defaults, struct error *error)
{
    const PGresult *rows = history->rows = rows_copy(given);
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

static void on_read(void *context, const PGresult *rows, const struct error *error)
{
    struct history_call *call = context;
    struct error fault;
    if (error == NULL && !read_entries(call->history, rows, &call->defaults, &fault))
        error = &fault;
    call->done(call->context, error);
    free(call);
}

void history_read(struct store *store, int64_t limit, const struct live_settings *defaults,
                  struct history *history, done_fn *done, void *context)
{
    struct history_call call = {history, *defaults, .done = done, .context = context};
    *history = (struct history){0};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, limit);
    store_query(store, STORE_HOME, STORE_LOOKUP, SQL_HISTORY_READ, &params, on_read,
                mem_copy(&call, sizeof call));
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

static void on_added(void *context, const PGresult *rows, const struct error *error)
{
    struct history_call *call = context;
    struct error conflict;
    if (error == NULL && PQntuples(rows) == 0)
        error = error_format(&conflict, STATUS_CONFLICT,
                             "another change has just become version %" PRId64 ", so this one was "
                             "not applied; see `feedctl config history`, then try again",
                             call->version);
    call->done(call->context, error);
    free(call);
}

void history_add(struct store *store, const struct history_entry *entry, done_fn *done,
                 void *context)
{
    struct history_call call = {.version = entry->version, .done = done, .context = context};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, entry->version);
    lio_pg_add_text(&params, entry->changed_by);
    lio_pg_add_text(&params, entry->action);
    add_live(&params, &entry->live);
    add_live(&params, &entry->file);
    store_query(store, STORE_HOME, STORE_LOOKUP, SQL_HISTORY_ADD, &params, on_added,
                mem_copy(&call, sizeof call));
}
