#include "store/admin/repair.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/part.h"
#include "repair.sql.h"
#include "store/admin/wait.h"
#include "store/cluster/load.h"
#include "store/data/bodies.h"
#include "store/log/outbox.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

enum {
    AT_ONCE = 1000
};

bool repair_align_clocks(struct store *store, struct error *error)
{
    int64_t highest = 0;
    STORE_FOREACH_NODE (node, store) {
        int64_t clock;
        if (!store_read(store, node, SQL_REPAIR_READ_CLOCK, NULL, rows_read_number, &clock, error))
            return false;
        highest = MAX(highest, clock);
    }
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, highest);
        if (!store_execute(store, node, SQL_REPAIR_RAISE_CLOCK, &params, error))
            return false;
    }
    return true;
}

bool repair_tell_parts(struct store *store, struct error *error)
{
    PARTS_FOREACH (part)
        STORE_FOREACH_NODE (node, store)
            if (part->after_restore != NULL &&
                !store_execute(store, node, part->after_restore, NULL, error))
                return false;
    return true;
}

bool repair_invalidate_caches(struct store *store, struct error *error)
{
    STORE_FOREACH_NODE (node, store)
        if (!store_execute(store, node, SQL_REPAIR_CUT_LOG, NULL, error))
            return false;
    return WAIT_FOR(store_loop(store), error, cluster_draw_epoch, store);
}

struct shard_repair {
    struct store *store;
    enum crosscheck check;
    int64_t *repaired;
    struct error failure;
};

/* The repair of one mismatch, as a chain of steps. */
struct repair {
    struct shard_repair *run;
    struct mismatch mismatch;
    struct outbox_entry entry;
    struct post body;
    int mirrors; /* forced so far */
    struct relation_side side;
};

static void end_repair(void *context, const struct error *error)
{
    struct repair *repair = context;
    error_keep_first(&repair->run->failure, error);
    content_fini(&repair->entry.content);
    post_fini(&repair->body);
    free(repair);
}

static void on_repaired(void *context, const struct error *error)
{
    const struct repair *repair = context;
    ++*repair->run->repaired;
    end_repair(context, error);
}

/* A post without its body: one that is still in an outbox gets it from the relay. */

static void on_body_loaded(void *context, const struct error *error)
{
    static const struct batch_statement statement = {
        {SQL_REPAIR_UNINDEX_POSTS, STORE_WRITE, NULL}, 3, 0, NO_GAP};
    struct repair *repair = context;
    if (error != NULL || repair->body.author_name != NULL) {
        end_repair(repair, error);
        return;
    }
    struct batch_arguments arguments = {
        .numbers = {repair->mismatch.first, repair->mismatch.second, repair->body.id == 0}};
    batch_call_for_user(repair->run->store, &statement, &arguments, NULL, on_repaired, repair);
}

static void on_outbox_read(void *context, const struct error *error)
{
    struct repair *repair = context;
    if (error != NULL || repair->entry.kind == OUTBOX_POST)
        end_repair(repair, error);
    else
        bodies_load(repair->run->store, repair->mismatch.second, &repair->body, on_body_loaded,
                    repair);
}

static void repair_index(struct repair *repair)
{
    struct store *store = repair->run->store;
    if (repair->mismatch.missing && outbox_can_hold(store, repair->mismatch.second))
        outbox_load(store, repair->mismatch.second, &repair->entry, on_outbox_read, repair);
    else
        on_outbox_read(repair, NULL);
}

/* A relation: each side is copied in turn, and the first again, since a block may have ended it. */

static struct mismatch other_and_owner(const struct repair *repair)
{
    struct mismatch pair = repair->mismatch;
    return repair->mirrors % 2 == 0 ? pair : (struct mismatch){pair.second, .second = pair.first};
}

static void read_next_side(void *context, const struct error *error);

static void force_mirror(void *context, const struct error *error)
{
    static const struct batch_statement statement = {
        {SQL_REPAIR_FORCE_MIRRORS, STORE_WRITE, NULL}, 6, 1, NO_GAP};
    struct repair *repair = context;
    if (error != NULL) {
        end_repair(repair, error);
        return;
    }
    struct mismatch pair = other_and_owner(repair);
    const struct relation_side *side = &repair->side;
    struct batch_arguments arguments = {
        {pair.second, pair.first, side->version, side->following, side->blocking, side->last_block},
        {""},
    };
    repair->mirrors++;
    batch_call_for_user(repair->run->store, &statement, &arguments, NULL,
                        repair->mirrors == 3 ? on_repaired : read_next_side, repair);
}

static void read_next_side(void *context, const struct error *error)
{
    static const struct batch_statement statement = {
        {SQL_REPAIR_READ_SIDES, STORE_LOOKUP, relations_read_side}, 2, 0, NO_GAP};
    struct repair *repair = context;
    struct mismatch pair = other_and_owner(repair);
    if (error != NULL)
        end_repair(repair, error);
    else
        batch_call_for_user(repair->run->store, &statement,
                            &(struct batch_arguments){.numbers = {pair.first, pair.second}},
                            &repair->side, force_mirror, repair);
}

static void start_repair(struct shard_repair *run, struct mismatch mismatch)
{
    struct repair *repair = mem_new(sizeof *repair);
    *repair = (struct repair){.run = run, .mismatch = mismatch};
    if (run->check == CHECK_INDEX)
        repair_index(repair);
    else if (run->check == CHECK_BODIES)
        bodies_tombstone(run->store, mismatch.second, mismatch.first, on_repaired, repair);
    else
        read_next_side(repair, NULL);
}

static bool repair_batch(void *context, const struct mismatch *mismatches, size_t count,
                         struct error *error)
{
    struct shard_repair *run = context;
    for (size_t i = 0; i < count && run->failure.status == STATUS_OK; i++) {
        start_repair(run, mismatches[i]);
        if ((i + 1) % AT_ONCE == 0 || i + 1 == count)
            store_wait_until_idle(run->store);
    }
    *error = run->failure;
    return error->status == STATUS_OK;
}

bool repair_shard(struct store *store, enum crosscheck check, int shard, int64_t *repaired,
                  struct error *error)
{
    struct shard_repair run = {.store = store, .check = check};
    run.repaired = repaired;
    return crosscheck_shard(store, check, shard, repair_batch, &run, error);
}
