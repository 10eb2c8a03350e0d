#include "store/data/relations.h"

#include <inttypes.h>

#include "base/buf.h"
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
        {SQL_CHANGE_RELATIONS, STORE_WRITE, read_commit}, 7, 2, WRITE_GAP_MS};
    int64_t actor = change->actor.number;
    struct batch_arguments arguments = {
        {actor, change->other.number, change->kind, change->action,
         limit_on(change->kind, settings).most, change->since, change->other_erased_at},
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
        return error_format(error, STATUS_PRIVATE,
                            "this user is private, so only a server key can create the follow");
    default:
        return outcome_refusal(outcome, &change->actor, error);
    }
}

void relations_mirror(struct store *store, const struct user *owner, int64_t other,
                      const struct relation_side *other_side, struct relation_side *owner_side,
                      done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_MIRROR_RELATIONS, STORE_WRITE, relations_read_side}, 6, 1, WRITE_GAP_MS};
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

static void read_related(struct lio_pg_row *row, void *result)
{
    struct related_users *related = result;
    size_t limit = (size_t)lio_pg_next_int(row);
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
        [RELATION_FOLLOWING] = {{SQL_LIST_FOLLOWING, STORE_SCAN, read_related}, 4, 0, NO_GAP},
        [RELATION_MUTING] = {{SQL_LIST_MUTES, STORE_SCAN, read_related}, 4, 0, NO_GAP},
        [RELATION_BLOCKING] = {{SQL_LIST_BLOCKS, STORE_SCAN, read_related}, 4, 0, NO_GAP},
        [RELATION_FOLLOWED_BY] = {{SQL_LIST_FOLLOWERS, STORE_SCAN, read_related}, 4, 0, NO_GAP},
    };
    struct batch_arguments arguments = {
        .numbers = {owner, position.since, position.user, (int64_t)limit}};
    batch_call_for_user(store, &lists[kind], &arguments, related, done, context);
}
