#include "store/admin/restrictions.h"

#include <sys/param.h>

#include "base/mem.h"
#include "restrictions.sql.h"
#include "store/admin/wait.h"
#include "store/pg/rows.h"

enum {
    AT_ONCE = 500
};

void restrictions_add(struct restrictions *list, const struct restriction *restriction)
{
    if (list->count == list->capacity) {
        list->capacity = MAX(2 * list->capacity, AT_ONCE);
        list->items = mem_resize(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = *restriction;
}

bool restrictions_read(struct session *session, int64_t cluster_id, struct restrictions *list,
                       struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, cluster_id);
    PGresult *rows = session_query(session, SQL_RESTRICTIONS_READ, &params, error);
    if (rows == NULL)
        return false;
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        struct restriction each = {.user = lio_pg_next_int(&row)};
        rows_next_name(&row, each.name);
        each.state = (enum user_state)lio_pg_next_int(&row);
        each.erased_at = lio_pg_next_int(&row);
        restrictions_add(list, &each);
    }
    PQclear(rows);
    return true;
}

static struct lio_pg_params to_params(const struct restriction *items, size_t count)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *users = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *names = lio_pg_add_text_array(&params);
    struct lio_pg_bytes *states = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *erasures = lio_pg_add_int_array(&params);
    for (size_t i = 0; i < count; i++) {
        lio_pg_push_int(users, items[i].user);
        lio_pg_push_text(names, items[i].name);
        lio_pg_push_int(states, items[i].state);
        lio_pg_push_int(erasures, items[i].erased_at);
    }
    return params;
}

bool restrictions_apply(struct store *store, const struct restrictions *list, int64_t *applied,
                        struct error *error)
{
    for (size_t first = 0; first < list->count; first += AT_ONCE) {
        STORE_FOREACH_NODE (node, store) {
            struct lio_pg_params params =
                to_params(list->items + first, MIN(list->count - first, AT_ONCE));
            int64_t changed;
            if (!store_read(store, node, SQL_RESTRICTIONS_APPLY, &params, rows_read_number,
                            &changed, error))
                return false;
            *applied += changed;
        }
    }
    return true;
}
