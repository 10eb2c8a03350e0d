#include "store/users.h"

#include "store/batch.h"
#include "store/rows.h"
#include "users.sql.h"

static void read_profile(struct lio_pg_row *row, void *result)
{
    struct profile *profile = result;
    rows_next_name(row, profile->name);
    profile->followers = lio_pg_next_int(row);
    profile->following = lio_pg_next_int(row);
    profile->posts = lio_pg_next_int(row);
}

void users_load_profile(struct store *store, int64_t user, struct profile *profile, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_PROFILES, STORE_LOOKUP, read_profile}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call(store, store_node_of_user(store, user), &statement, &arguments, profile, done,
               context);
}

static void read_followees(struct lio_pg_row *row, void *result)
{
    struct followees *followees = result;
    rows_next_name(row, followees->reader_name);
    rows_next_numbers(row, &followees->users);
}

void users_load_followees(struct store *store, int64_t reader, struct followees *followees,
                          done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_FOLLOWEES, STORE_LOOKUP, read_followees}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {reader}};
    batch_call(store, store_node_of_user(store, reader), &statement, &arguments, followees, done,
               context);
}
