#include "store/data/roles.h"

#include <stdlib.h>

#include "feed/entry.h"
#include "feed/source.h"
#include "roles.sql.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct role_commit *commit = result;
    outcome_read(row, &commit->outcome);
    commit->outbox_id = lio_pg_next_int(row);
    commit->role = (enum role)lio_pg_next_int(row);
}

void roles_commit(struct store *store, const struct role_change *change, struct role_commit *commit,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_ROLES, STORE_WRITE, read_commit}, 6, 3, WRITE_GAP_MS};
    char *ruling = ruling_to_json(&change->ruling);
    struct batch_arguments arguments = {
        {change->user.number, change->group.number, change->wanted, change->changer,
         change->is_private, collection_rules(COLLECTION_GROUPS)->most},
        {change->user.name, change->group.name, ruling},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
    free(ruling);
}

void roles_import(struct store *store, int64_t user, const char *group, enum role role,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_IMPORT_ROLES, STORE_WRITE, NULL}, 3, 1, NO_GAP};
    struct batch_arguments arguments = {
        {user, group_number(store_cluster(store)->hash_key, group), role}, {group}};
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
}

static void read_role(struct lio_pg_row *row, void *result)
{
    struct user_roles *roles = result;
    int64_t group = lio_pg_next_int(row);
    enum role role = (enum role)lio_pg_next_int(row);
    if (role == ROLE_MODERATOR)
        numbers_add(&roles->moderated, group);
    roles->by_name = roles->by_name != NULL ? roles->by_name : json_object();
    json_object_set_new(roles->by_name, lio_pg_next_text(row), json_string(role_name(role)));
}

void roles_load(struct store *store, int64_t user, struct user_roles *roles, done_fn *done,
                void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_ROLES, STORE_LOOKUP, read_role}, 1, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {user}}, roles,
                        done, context);
}

bool user_roles_moderate(const struct user_roles *roles, int64_t group)
{
    for (size_t i = 0; i < roles->moderated.count; i++)
        if (roles->moderated.items[i] == group)
            return true;
    return false;
}

void user_roles_fini(struct user_roles *roles)
{
    numbers_fini(&roles->moderated);
    json_decref(roles->by_name);
}

void roles_list(struct store *store, int64_t group, enum role role, struct list_position position,
                size_t limit, struct related_users *found, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_ROLE_OWNERS, STORE_SCAN, rows_read_numbers}, 5, 0, NO_GAP};
    relations_gather_list(store, &statement, (struct batch_arguments){.numbers = {group, role}},
                          position, limit, found, done, context);
}

void roles_forget(struct store *store, int64_t group, bool *had_any, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_FORGET_ROLES, STORE_WRITE, rows_read_flag};
    routed_write_everywhere(store, &statement, group, had_any, done, context);
}
