#include "store/data/relations.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"
#include "relations.sql.h"
#include "store/pg/batch.h"
#include "store/pg/rows.h"

void relations_read_side(struct lio_pg_row *row, void *side)
{
    struct relation_side *result = side;
    result->version = lio_pg_next_int(row);
    result->following = lio_pg_next_int(row);
    result->blocking = lio_pg_next_int(row);
    result->last_block = lio_pg_next_int(row);
}

static void read_commit(struct lio_pg_row *row, void *result)
{
    struct relation_commit *commit = result;
    commit->outcome = (enum write_outcome)lio_pg_next_int(row);
    relations_read_side(row, &commit->side);
}

struct limit {
    int64_t most;
    enum status status;
    const char *verb;
};

static struct limit limit_on(enum relation_kind kind, const struct settings *settings)
{
    if (kind == RELATION_MUTING)
        return (struct limit){settings->limits.mutes, STATUS_MUTE_LIMIT, "mute"};
    if (kind == RELATION_BLOCKING)
        return (struct limit){settings->limits.blocks, STATUS_BLOCK_LIMIT, "block"};
    return (struct limit){settings->limits.follows, STATUS_FOLLOW_LIMIT, "follow"};
}

void relations_commit(struct store *store, const struct relation_change *change,
                      const struct settings *settings, struct relation_commit *commit,
                      done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CHANGE_RELATIONS, STORE_WRITE, read_commit}, 8, 2, WRITE_GAP_MS};
    int64_t actor = change->actor.number;
    struct batch_arguments arguments = {
        {actor, change->other.number, change->kind, change->action,
         limit_on(change->kind, settings).most, change->since, change->other_erased_at,
         change->until_ms},
        {change->actor.name, change->other.name},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

const struct error *relations_refusal(const struct relation_change *change,
                                      const struct settings *settings, enum write_outcome outcome,
                                      struct error *error)
{
    struct limit limit = limit_on(change->kind, settings);
    switch (outcome) {
    case WRITE_BLOCKED:
        return error_format(error, STATUS_BLOCKED, "there is a block between these users");
    case WRITE_OVER_LIMIT:
        return error_format(error, limit.status, "a user can %s at most %" PRId64 " others",
                            limit.verb, limit.most);
    case WRITE_PRIVATE:
        if (change->action == ACTION_ACCEPT)
            return error_format(error, STATUS_NOT_FOUND, "this user has not asked to follow");
        return error_format(
            error, STATUS_PRIVATE,
            "this user is private, so ask with PUT /follow-requests/{id}, or use a server key");
    default:
        return outcome_refusal(outcome, &change->actor, error);
    }
}

void relations_mirror(struct store *store, const struct user *owner, int64_t other,
                      const struct relation_side *other_side, struct relation_side *owner_side,
                      done_fn *done, void *context)
{
    /* The commit of the other side has gathered these calls already. */
    static const struct batch_statement statement = {
        {SQL_MIRROR_RELATIONS, STORE_WRITE, relations_read_side}, 6, 1, NO_GAP};
    struct batch_arguments arguments = {
        {owner->number, other, other_side->version, other_side->following, other_side->blocking,
         other_side->last_block},
        {owner->name},
    };
    batch_call_for_user(store, &statement, &arguments, owner_side, done, context);
}

static void read_relation(struct lio_pg_row *row, void *result)
{
    struct relation *relation = result;
    relation->following = lio_pg_next_bool(row);
    relation->followed_by = lio_pg_next_bool(row);
    relation->muting = lio_pg_next_bool(row);
    relation->blocking = lio_pg_next_bool(row);
    relation->blocked_by = lio_pg_next_bool(row);
}

void relations_load(struct store *store, int64_t owner, int64_t other, struct relation *relation,
                    done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_RELATIONS, STORE_LOOKUP, read_relation}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {owner, other}};
    batch_call_for_user(store, &statement, &arguments, relation, done, context);
}

void relations_read_list(struct lio_pg_row *row, void *result)
{
    struct related_users *related = result;
    size_t limit = related->users.count + (size_t)lio_pg_next_int(row);
    rows_next_numbers(row, &related->users);
    related->more = related->users.count > limit;
    if (!related->more)
        return;
    related->users.count = limit;
    related->next = (struct list_position){lio_pg_next_int(row), related->users.items[limit]};
}

void relations_list(struct store *store, int64_t owner, enum relation_kind kind,
                    struct list_position position, size_t limit, struct related_users *related,
                    done_fn *done, void *context)
{
    static const struct batch_statement lists[] = {
        [RELATION_FOLLOWING] = {{SQL_LIST_FOLLOWING, STORE_SCAN, relations_read_list},
                                4,
                                0,
                                NO_GAP},
        [RELATION_MUTING] = {{SQL_LIST_MUTES, STORE_SCAN, relations_read_list}, 4, 0, NO_GAP},
        [RELATION_BLOCKING] = {{SQL_LIST_BLOCKS, STORE_SCAN, relations_read_list}, 4, 0, NO_GAP},
        [RELATION_FOLLOWED_BY] = {{SQL_LIST_FOLLOWERS, STORE_SCAN, relations_read_list},
                                  4,
                                  0,
                                  NO_GAP},
    };
    struct batch_arguments arguments = {
        .numbers = {owner, position.since, position.user, (int64_t)limit}};
    batch_call_for_user(store, &lists[kind], &arguments, related, done, context);
}

struct gathering {
    struct numbers positions; /* since, user, since, user ... */
    size_t limit;
    struct related_users *related;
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

static void on_gathered(void *context, const struct error *error)
{
    struct gathering *read = context;
    int64_t *positions = read->positions.items;
    size_t count = read->positions.count / 2;
    if (count > 0)
        qsort(positions, count, 2 * sizeof *positions, newest_first);
    for (size_t i = 0; i < count && i < read->limit; i++)
        numbers_add(&read->related->users, positions[2 * i + 1]);
    read->related->more = count > read->limit;
    if (read->related->more)
        read->related->next =
            (struct list_position){positions[2 * read->limit], positions[2 * read->limit + 1]};
    read->done(read->context, error);
    numbers_fini(&read->positions);
    free(read);
}

void relations_gather_list(struct store *store, const struct batch_statement *statement,
                           struct batch_arguments arguments, struct list_position position,
                           size_t limit, struct related_users *related, done_fn *done,
                           void *context)
{
    struct gathering *read = mem_new(sizeof *read);
    *read =
        (struct gathering){.limit = limit, .related = related, .done = done, .context = context};
    int64_t *last = arguments.numbers + statement->number_count - 3;
    last[0] = position.since;
    last[1] = position.user;
    last[2] = (int64_t)limit + 1;
    batch_call_everywhere(store, statement, &arguments, rows_clear_numbers, &read->positions,
                          on_gathered, read);
}
