#include "store/admin/reset.h"

#include "base/random.h"
#include "reset.sql.h"
#include "store/admin/wait.h"
#include "store/pg/conninfo.h"

bool reset_data(struct store *store, struct error *error)
{
    STORE_FOREACH_NODE (node, store)
        if (!store_execute(store, node, SQL_RESET_SERVER, NULL, error))
            return false;
    return true;
}

static bool run_with(struct store *store, int node, const char *sql, int64_t number,
                     struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, number);
    return store_execute(store, node, sql, &params, error);
}

bool reset_identity(struct store *store, struct error *error)
{
    STORE_FOREACH_NODE (node, store) {
        const char *name = store_server_name(store, node);
        if (conninfo_choose(store_settings(store), name, NULL, error) == NULL)
            return error_set(error, STATUS_CONFLICT,
                             "the shard map still has the original's address for %s; name its copy "
                             "under [servers]",
                             name);
    }
    int64_t id = random_positive();
    STORE_FOREACH_NODE (node, store)
        if (!run_with(store, node, SQL_BECOME_COPY, id, error))
            return false;
    return run_with(store, STORE_HOME, SQL_BECOME_COPY_AT_HOME, id, error);
}
