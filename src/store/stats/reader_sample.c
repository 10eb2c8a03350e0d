/* Readers are described a batch at a time, so that sorting their followees never holds the loop. */
#include "store/stats/reader_sample.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/steps.h"
#include "reader_sample.sql.h"
#include "store/pg/rows.h"

enum {
    BATCH_READERS = 100,
    SAMPLED_FOLLOWEES = 500, /* of one reader */
};

static step_fn find_followees, find_bands, count_by_band;
static step_fn *const steps[] = {find_followees, find_bands, count_by_band, NULL};

struct followees {
    int64_t count;
    struct numbers sample;
};

struct operation {
    struct steps steps;
    struct store *store;
    const struct numbers *bounds;
    const int64_t *users; /* from the first of this batch on, like `readers` */
    struct cost_reader *readers;
    size_t left;
    struct followees followees[BATCH_READERS];
    struct numbers authors;                           /* whom the batch follows, each once */
    uint8_t bands[BATCH_READERS * SAMPLED_FOLLOWEES]; /* of those authors */
    done_fn *done;
    void *context;
};

static done_fn end;

void reader_sample_pick(struct store *store, size_t count, struct numbers *users, done_fn *done,
                        void *context)
{
    static const struct statement statement = {SQL_READER_SAMPLE_PICK, STORE_LOOKUP,
                                               rows_read_numbers};
    struct join *join = join_new(done, context);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, (int64_t)count * cluster_shard_count(store_cluster(store), node) /
                                    SHARD_COUNT);
        store_call_by_map(store, node, &statement, &params, users, join_done, join_add(join));
    }
}

void reader_sample_describe(struct store *store, const struct numbers *bounds,
                            const struct numbers *users, struct cost_reader *readers, done_fn *done,
                            void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->store = store;
    op->bounds = bounds;
    op->users = users->items;
    op->readers = readers;
    op->left = users->count;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

/* Two arrays: the indexes in `users` of those on this server, and their numbers. */
static void add_users_of(struct lio_pg_params *params, const struct store *store, int node,
                         const int64_t *users, size_t count)
{
    struct lio_pg_bytes *indexes = lio_pg_add_int_array(params);
    struct lio_pg_bytes *numbers = lio_pg_add_int_array(params);
    for (size_t i = 0; i < count; i++) {
        if (store_node_of_user(store, users[i]) != node)
            continue;
        lio_pg_push_int(indexes, (int64_t)i);
        lio_pg_push_int(numbers, users[i]);
    }
}

static void read_followees(struct lio_pg_row *row, void *result)
{
    struct followees *followees = (struct followees *)result + lio_pg_next_int(row);
    followees->count = lio_pg_next_int(row);
    rows_next_numbers(row, &followees->sample);
}

static void find_followees(void *context)
{
    static const struct statement statement = {SQL_READER_SAMPLE_FOLLOWEES, STORE_LOOKUP,
                                               read_followees};
    struct operation *op = context;
    STORE_FOREACH_NODE (node, op->store) {
        struct lio_pg_params params = {0};
        add_users_of(&params, op->store, node, op->users, MIN(op->left, BATCH_READERS));
        lio_pg_add_int(&params, SAMPLED_FOLLOWEES);
        store_call_by_map(op->store, node, &statement, &params, op->followees, AWAIT(&op->steps));
    }
}

static void read_band_of_user(struct lio_pg_row *row, void *result)
{
    uint8_t *band = (uint8_t *)result + lio_pg_next_int(row);
    *band = (uint8_t)lio_pg_next_int(row);
}

static void find_bands(void *context)
{
    static const struct statement statement = {SQL_READER_SAMPLE_BANDS, STORE_LOOKUP,
                                               read_band_of_user};
    struct operation *op = context;
    op->authors.count = 0;
    for (size_t i = 0; i < BATCH_READERS; i++)
        for (size_t n = 0; n < op->followees[i].sample.count; n++)
            numbers_add(&op->authors, op->followees[i].sample.items[n]);
    numbers_sort(&op->authors);

    memset(op->bands, 0, op->authors.count);
    STORE_FOREACH_NODE (node, op->store) {
        struct lio_pg_params params = {0};
        add_users_of(&params, op->store, node, op->authors.items, op->authors.count);
        rows_add_numbers(&params, op->bounds);
        store_call_by_map(op->store, node, &statement, &params, op->bands, AWAIT(&op->steps));
    }
}

static void count_by_band(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < BATCH_READERS; i++) {
        struct numbers *sample = &op->followees[i].sample;
        for (size_t n = 0; n < sample->count; n++)
            op->readers[i].follows[op->bands[numbers_rank(&op->authors, sample->items[n])]] +=
                (float)op->followees[i].count / (float)sample->count;
        sample->count = 0;
    }
    if (op->left <= BATCH_READERS)
        return;
    op->users += BATCH_READERS;
    op->readers += BATCH_READERS;
    op->left -= BATCH_READERS;
    steps_jump(&op->steps, find_followees);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    for (size_t i = 0; i < BATCH_READERS; i++)
        numbers_fini(&op->followees[i].sample);
    numbers_fini(&op->authors);
    free(op);
}
