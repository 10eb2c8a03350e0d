#include "store/pg/routed.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/pg/rows.h"
#include "store/pg/shard_calls.h"

static void on_new_map(void *context, const struct error *error)
{
    struct routed *routed = context;
    if (error != NULL)
        routed->done(routed->context, error);
    else
        routed_start(routed);
}

static void on_queries_done(void *context, const struct error *error)
{
    struct routed *routed = context;
    if (error != NULL && error->status == STATUS_MOVED)
        store_await_map(routed->store, routed->map_version, on_new_map, routed);
    else
        routed->done(routed->context, error);
}

void routed_start(struct routed *routed)
{
    routed->map_version = store_cluster(routed->store)->map_version;
    join_init(&routed->queries, on_queries_done, routed);
    routed->attempt(routed->context);
}

struct call {
    struct routed routed;
    int64_t user;
    const struct statement *statement;
    struct lio_pg_params params;
    void *result;
    done_fn *done;
    void *context;
};

static void attempt_call(void *owner)
{
    struct call *call = owner;
    struct store *store = call->routed.store;
    struct lio_pg_params params = lio_pg_params_copy(&call->params);
    store_call_by_map(store, store_node_of_user(store, call->user), call->statement, &params,
                      call->result, join_done, join_add(&call->routed.queries));
}

static void end_call(void *context, const struct error *error)
{
    struct call *call = context;
    call->done(call->context, error);
    lio_pg_params_fini(&call->params);
    free(call);
}

void routed_call(struct store *store, int64_t user, const struct statement *statement,
                 struct lio_pg_params *params, void *result, done_fn *done, void *context)
{
    struct call *call = mem_new(sizeof *call);
    *call = (struct call){{store, attempt_call, end_call, .context = call},
                          user,
                          statement,
                          *params,
                          result,
                          done,
                          context};
    *params = (struct lio_pg_params){0};
    shard_calls_add(shard_of_user(user));
    routed_start(&call->routed);
}

void routed_write_everywhere(struct store *store, const struct statement *statement, int64_t number,
                             void *result, done_fn *done, void *context)
{
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        rows_add_shards(&params, store_cluster(store), node);
        lio_pg_add_int(&params, number);
        store_call(store, node, statement, &params, result, join_done, join_add(join));
    }
}
