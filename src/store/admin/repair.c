#include "store/admin/repair.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "repair.sql.h"
#include "store/admin/import.h"
#include "store/data/bodies.h"
#include "store/log/outbox.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

enum {
    AT_ONCE = 1000
};

bool mend_align_clocks(struct store *store, struct error *error)
{
    int64_t highest = 0;
    STORE_FOREACH_NODE (node, store) {
        int64_t clock;
        if (!store_read(store, node, SQL_MEND_READ_CLOCK, NULL, rows_read_number, &clock, error))
            return false;
        highest = MAX(highest, clock);
    }
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, highest);
        if (!store_execute(store, node, SQL_MEND_RAISE_CLOCK, &params, error))
            return false;
    }
    return true;
}

bool mend_void_caches(struct store *store, struct error *error)
{
    STORE_FOREACH_NODE (node, store)
        if (!store_execute(store, node, SQL_MEND_CUT_LOG, NULL, error))
            return false;
    return import_void_timelines(store, error);
}

struct mending {
    struct store *store;
    enum crosscheck check;
    int64_t *mended;
    struct error failure;
};

/* The mending of one mismatch, as a chain of steps. */
struct repair {
    struct mending *mending;
    struct mismatch mismatch;
    struct outbox_entry entry;
    struct post body;
    int mirrors; /* forced so far */
    struct relation_side side;
};

static void end_repair(void *context, const struct error *error)
{
    struct repair *repair = context;
    error_keep_first(&repair->mending->failure, error);
    content_fini(&repair->entry.content);
    post_fini(&repair->body);
    free(repair);
}

static void on_mended(void *context, const struct error *error)
{
    const struct repair *repair = context;
    ++*repair->mending->mended;
    end_repair(context, error);
}

/* A post without its body: one that is still in an outbox gets it from the relay. */

static void on_body_loaded(void *context, const struct error *error)
{
    static const struct batch_statement statement = {
        {SQL_MEND_UNINDEX_POSTS, STORE_WRITE, NULL}, 3, 0, NO_GAP};
    struct repair *repair = context;
    if (error != NULL || repair->body.author_name != NULL) {
        end_repair(repair, error);
        return;
    }
    struct batch_arguments arguments = {
        .numbers = {repair->mismatch.first, repair->mismatch.second, repair->body.id == 0}};
    batch_call_for_user(repair->mending->store, &statement, &arguments, NULL, on_mended, repair);
}

static void on_outbox_read(void *context, const struct error *error)
{
    struct repair *repair = context;
    if (error != NULL || repair->entry.kind == OUTBOX_POST)
        end_repair(repair, error);
    else
        bodies_load(repair->mending->store, repair->mismatch.second, &repair->body, on_body_loaded,
                    repair);
}

static void repair_index(struct repair *repair)
{
    struct store *store = repair->mending->store;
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
        {SQL_MEND_FORCE_MIRRORS, STORE_WRITE, NULL}, 6, 1, NO_GAP};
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
    batch_call_for_user(repair->mending->store, &statement, &arguments, NULL,
                        repair->mirrors == 3 ? on_mended : read_next_side, repair);
}

static void read_next_side(void *context, const struct error *error)
{
    static const struct batch_statement statement = {
        {SQL_MEND_READ_SIDES, STORE_LOOKUP, relations_read_side}, 2, 0, NO_GAP};
    struct repair *repair = context;
    struct mismatch pair = other_and_owner(repair);
    if (error != NULL)
        end_repair(repair, error);
    else
        batch_call_for_user(repair->mending->store, &statement,
                            &(struct batch_arguments){.numbers = {pair.first, pair.second}},
                            &repair->side, force_mirror, repair);
}

static void start_repair(struct mending *mending, struct mismatch mismatch)
{
    struct repair *repair = mem_new(sizeof *repair);
    *repair = (struct repair){.mending = mending, .mismatch = mismatch};
    if (mending->check == CHECK_INDEX)
        repair_index(repair);
    else if (mending->check == CHECK_BODIES)
        bodies_bury(mending->store, mismatch.second, mismatch.first, on_mended, repair);
    else if (mending->check == CHECK_COUNTS)
        bodies_mark_counted(mending->store, mismatch.second, on_mended, repair);
    else
        read_next_side(repair, NULL);
}

static bool repair_all(void *context, const struct mismatch *mismatches, size_t count,
                       struct error *error)
{
    struct mending *mending = context;
    for (size_t i = 0; i < count && mending->failure.status == STATUS_OK; i++) {
        start_repair(mending, mismatches[i]);
        if ((i + 1) % AT_ONCE == 0 || i + 1 == count)
            store_wait_until_idle(mending->store);
    }
    *error = mending->failure;
    return error->status == STATUS_OK;
}

bool mend_shard(struct store *store, enum crosscheck check, int shard, int64_t *mended,
                struct error *error)
{
    struct mending mending = {.store = store, .check = check};
    mending.mended = mended;
    return crosscheck_shard(store, check, shard, repair_all, &mending, error);
}
