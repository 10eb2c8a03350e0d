#include "store/data/orphans.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "orphans.sql.h"
#include "store/data/bodies.h"
#include "store/data/users.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

enum {
    ORIGINALS_MAX = 250
};

static step_fn list_originals, load_bodies, load_authors, mark_reposts, drop_originals;
static step_fn *const steps[] = {
    list_originals, load_bodies, load_authors, mark_reposts, drop_originals, NULL,
};

struct original {
    int64_t shard; /* these three are its row in the queue */
    int64_t since;
    int64_t id;
    struct post post;
    struct profile author;
};

struct operation {
    struct steps steps;
    struct store *store;
    int node;
    struct numbers listed;
    struct original *originals;
    size_t count;
    bool *more;
    done_fn *done;
    void *context;
};

static done_fn end;

void orphans_check(struct store *store, int node, bool *more, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .node = node, .done = done, .context = context};
    op->more = more;
    *more = false;
    steps_run(&op->steps, steps, end, op);
}

static void list_originals(void *context)
{
    static const struct statement statement = {SQL_LIST_PENDING_ORIGINALS, STORE_LOOKUP,
                                               rows_read_numbers};
    struct operation *op = context;
    store_call_with(op->store, op->node, &statement, ORIGINALS_MAX, &op->listed, AWAIT(&op->steps));
}

static void load_bodies(void *context)
{
    struct operation *op = context;
    op->count = op->listed.count / 3;
    *op->more = op->count == ORIGINALS_MAX;
    if (op->count == 0) {
        steps_finish(&op->steps);
        return;
    }
    op->originals = mem_new_array(op->count, sizeof *op->originals);
    for (size_t i = 0; i < op->count; i++) {
        const int64_t *row = &op->listed.items[3 * i];
        op->originals[i] = (struct original){row[0], row[1], .id = row[2]};
        bodies_load(op->store, row[2], &op->originals[i].post, AWAIT(&op->steps));
    }
}

static void load_authors(void *context)
{
    struct operation *op = context;
    for (struct original *each = op->originals; each < op->originals + op->count; each++)
        if (!post_is_deleted(&each->post))
            users_load_profile(op->store, each->post.author, &each->author, AWAIT(&op->steps));
}

/* A suspension counts from when its boundary passes the post, since that is what queues it. */
static bool is_unseen(const struct original *original)
{
    return post_is_deleted(&original->post) || original->post.hidden ||
           original->id <= original->author.uncounted_through;
}

static void mark_reposts(void *context)
{
    static const struct statement statement = {SQL_MARK_ORPHANS, STORE_WRITE, rows_read_flag};
    struct operation *op = context;
    STORE_FOREACH_NODE (node, op->store) {
        struct lio_pg_params params = {0};
        rows_add_shards(&params, store_cluster(op->store), node);
        struct lio_pg_bytes *unseen = lio_pg_add_int_array(&params);
        struct lio_pg_bytes *seen = lio_pg_add_int_array(&params);
        for (struct original *each = op->originals; each < op->originals + op->count; each++)
            lio_pg_push_int(is_unseen(each) ? unseen : seen, each->id);
        store_call(op->store, node, &statement, &params, op->more, AWAIT(&op->steps));
    }
}

static void drop_originals(void *context)
{
    static const struct batch_statement statement = {
        {SQL_DROP_PENDING_ORIGINALS, STORE_WRITE, NULL}, 3, 0, NO_GAP};
    struct operation *op = context;
    for (struct original *each = op->originals; each < op->originals + op->count; each++) {
        struct batch_arguments arguments = {.numbers = {each->shard, each->since, each->id}};
        batch_call_for_shard(op->store, &statement, &arguments, NULL, AWAIT(&op->steps));
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    for (size_t i = 0; i < op->count; i++)
        post_fini(&op->originals[i].post);
    free(op->originals);
    numbers_fini(&op->listed);
    free(op);
}
