#include "store/data/reactions.h"

#include <stdlib.h>

#include "base/mem.h"
#include "reactions.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

void reactions_commit_like(struct store *store, const struct like *like,
                           enum write_outcome *outcome, done_fn *done, void *context)
{
    static const struct batch_statement live = {
        {SQL_COMMIT_LIKES, STORE_WRITE, outcome_read}, 3, 1, NO_GAP};
    static const struct batch_statement imported = {
        {SQL_IMPORT_LIKES, STORE_WRITE, outcome_read}, 4, 1, NO_GAP};
    struct batch_arguments arguments = {
        {like->user.number, like->post, like->wanted, like->imported_us}, {like->user.name}};
    batch_call_for_user(store, like->imported_us != 0 ? &imported : &live, &arguments, outcome,
                        done, context);
}

static void read_counts(struct lio_pg_row *row, void *result)
{
    struct counts *counts = result;
    counts->likes += lio_pg_next_int(row);
    counts->replies += lio_pg_next_int(row);
    counts->reposts += lio_pg_next_int(row);
}

static void clear_counts(void *counts)
{
    *(struct counts *)counts = (struct counts){0};
}

void reactions_gather_counts(struct store *store, int64_t post, struct counts *counts,
                             done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_COUNTS, STORE_LOOKUP, read_counts}, 1, 0, NO_GAP};
    batch_call_everywhere(store, &statement, &(struct batch_arguments){.numbers = {post}},
                          clear_counts, counts, done, context);
}

static void read_reaction(struct lio_pg_row *row, void *result)
{
    struct reaction *reaction = result;
    reaction->liked = lio_pg_next_bool(row);
    reaction->repost = lio_pg_next_int(row);
}

void reactions_load_own(struct store *store, int64_t user, int64_t post, struct reaction *reaction,
                        done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_REACTIONS, STORE_LOOKUP, read_reaction}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user, post}};
    batch_call_for_user(store, &statement, &arguments, reaction, done, context);
}

struct likers_read {
    struct numbers positions; /* since, user, since, user ... */
    size_t limit;
    struct related_users *likers;
    done_fn *done;
    void *context;
};

static int newest_first(const void *left, const void *right)
{
    const int64_t *a = left;
    const int64_t *b = right;
    int column = a[0] == b[0];
    return (a[column] < b[column]) - (a[column] > b[column]);
}

static void clear_positions(void *positions)
{
    numbers_fini(positions);
}

static void on_likers(void *context, const struct error *error)
{
    struct likers_read *read = context;
    int64_t *positions = read->positions.items;
    size_t count = read->positions.count / 2;
    if (count > 0)
        qsort(positions, count, 2 * sizeof *positions, newest_first);
    for (size_t i = 0; i < count && i < read->limit; i++)
        numbers_add(&read->likers->users, positions[2 * i + 1]);
    read->likers->more = count > read->limit;
    if (read->likers->more)
        read->likers->next =
            (struct list_position){positions[2 * read->limit], positions[2 * read->limit + 1]};
    read->done(read->context, error);
    numbers_fini(&read->positions);
    free(read);
}

void reactions_list_likers(struct store *store, int64_t post, struct list_position position,
                           size_t limit, struct related_users *likers, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_LIKERS, STORE_SCAN, rows_read_numbers}, 4, 0, NO_GAP};
    struct likers_read *read = mem_new(sizeof *read);
    *read =
        (struct likers_read){.limit = limit, .likers = likers, .done = done, .context = context};
    struct batch_arguments arguments = {
        .numbers = {post, position.since, position.user, (int64_t)limit + 1}};
    batch_call_everywhere(store, &statement, &arguments, clear_positions, &read->positions,
                          on_likers, read);
}

void reactions_log_changed_counts(struct store *store, int node, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_LOG_CHANGED_COUNTS, STORE_WRITE, NULL};
    store_call(store, node, &statement, NULL, NULL, done, context);
}
