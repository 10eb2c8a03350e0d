#include "store/data/users.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "users.sql.h"

static void read_profile(struct lio_pg_row *row, void *result)
{
    struct profile *profile = result;
    rows_next_name(row, profile->name);
    profile->followers = lio_pg_next_int(row);
    profile->following = lio_pg_next_int(row);
    profile->posts = lio_pg_next_int(row);
    profile->account_status.state = (enum user_state)lio_pg_next_int(row);
    profile->account_status.is_private = lio_pg_next_bool(row);
    profile->erased_at = lio_pg_next_int(row);
    profile->uncounted_through = lio_pg_next_int(row);
}

void users_load_profile(struct store *store, int64_t user, struct profile *profile, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_PROFILES, STORE_LOOKUP, read_profile}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call_for_user(store, &statement, &arguments, profile, done, context);
}

static void read_account(struct lio_pg_row *row, void *result)
{
    struct account *account = result;
    rows_next_name(row, account->name);
    account->status.state = (enum user_state)lio_pg_next_int(row);
    account->status.is_private = lio_pg_next_bool(row);
    account->data = mem_copy_string(lio_pg_next_text(row));
    account->suspended_until_ms = lio_pg_next_int(row);
}

void users_load_account(struct store *store, int64_t number, struct account *account, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_ACCOUNTS, STORE_LOOKUP, read_account}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {number}};
    batch_call_for_user(store, &statement, &arguments, account, done, context);
}

void users_load_blocked(struct store *store, int64_t user, struct numbers *blocked, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_BLOCKED, STORE_LOOKUP, rows_read_numbers}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call_for_user(store, &statement, &arguments, blocked, done, context);
}

const struct error *profile_refuses_writes(const struct profile *profile, const struct user *user,
                                           struct error *error)
{
    if (user_state_is_erased(profile->account_status.state))
        return user_erased(error, user->name);
    return user_check_stored_name(user, profile->name, error);
}

static void read_uncounted(struct lio_pg_row *row, void *result)
{
    struct uncounted_follows *uncounted = result;
    uncounted->followers += lio_pg_next_int(row);
    uncounted->following += lio_pg_next_int(row);
}

static void clear_uncounted(void *result)
{
    *(struct uncounted_follows *)result = (struct uncounted_follows){0};
}

void users_load_uncounted(struct store *store, int64_t user, struct uncounted_follows *uncounted,
                          done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_UNCOUNTED_FOLLOWS, STORE_LOOKUP, read_uncounted}, 1, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {user}};
    batch_call_everywhere(store, &statement, &arguments, clear_uncounted, uncounted, done, context);
}

void users_advance_recounts(struct store *store, int node, bool *busy, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_ADVANCE_RECOUNTS, STORE_WRITE, rows_read_flag};
    store_call(store, node, &statement, NULL, busy, done, context);
}

static void read_follow_lists(struct lio_pg_row *row, void *result)
{
    struct follow_lists *lists = result;
    rows_next_name(row, lists->reader_name);
    rows_next_numbers(row, &lists->followees);
    rows_next_numbers(row, &lists->muted_followees);
    rows_next_numbers(row, &lists->muted);
    rows_next_numbers(row, &lists->blocked);
    rows_next_numbers(row, &lists->sources);
    lists->muted_words = mem_copy_string(lio_pg_next_text(row));
}

void follow_lists_fini(struct follow_lists *lists)
{
    numbers_fini(&lists->followees);
    numbers_fini(&lists->muted_followees);
    numbers_fini(&lists->muted);
    numbers_fini(&lists->blocked);
    numbers_fini(&lists->sources);
    free(lists->muted_words);
    lists->muted_words = NULL;
}

void users_load_follow_lists(struct store *store, int64_t reader, bool with_relations,
                             struct follow_lists *lists, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_FOLLOW_LISTS, STORE_LOOKUP, read_follow_lists}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {reader, with_relations}};
    batch_call_for_user(store, &statement, &arguments, lists, done, context);
}

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct user_commit *commit = result;
    outcome_read(row, &commit->outcome);
    read_profile(row, &commit->profile);
}

void users_change(struct store *store, const struct user_change *change, struct user_commit *commit,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_USERS, STORE_WRITE, read_commit}, 5, 3, WRITE_GAP_MS};
    char *ruling = ruling_to_json(change->ruling);
    struct batch_arguments arguments = {
        {change->user.number, change->is_private,
         change->sets_state ? (int64_t)change->state : USER_STATE_UNCHANGED, change->imported,
         change->is_group},
        {change->user.name, change->data, ruling},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
    free(ruling);
}

void users_lift_suspension(struct store *store, int64_t user, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIFT_SUSPENSIONS, STORE_WRITE, NULL}, 1, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {user}}, NULL, done,
                        context);
}
