#include "notifications/store_queue.h"

#include <inttypes.h>

#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_queue.sql.h"

enum {
    KEY_COLUMNS = 3,
    PACKED_CAUSE_SIZE = 6 * sizeof(int64_t),
};

static void read_claimed(struct lio_pg_row *row, void *result)
{
    struct claim *claim = result;
    for (int i = 0; i < KEY_COLUMNS; i++)
        numbers_add(&claim->rows, lio_pg_next_int(row));
    int64_t noted_us = lio_pg_next_int(row);
    bool is_repeat = lio_pg_next_bool(row);
    size_t size;
    const char *packed = lio_pg_next_bytes(row, &size);
    for (const char *at = packed; at < packed + size; at += PACKED_CAUSE_SIZE) {
        struct cause cause = {be64_load(at),        be64_load(at + 8),     be64_load(at + 16),
                              be64_load(at + 24),   be64_load(at + 32),    be64_load(at + 40),
                              .noted_us = noted_us, .is_repeat = is_repeat};
        buf_add(&claim->causes, &cause, sizeof cause);
    }
}

void causes_claim(struct store *store, int node, size_t limit, bool takes_repeats,
                  struct claim *claim, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_CLAIM_CAUSES, STORE_WRITE, read_claimed};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, (int64_t)limit);
    lio_pg_add_bool(&params, takes_repeats);
    store_call(store, node, &statement, &params, claim, done, context);
}

void causes_complete(struct store *store, int node, const struct claim *claim, done_fn *done,
                     void *context)
{
    static const struct statement statement = {SQL_COMPLETE_CAUSES, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    for (size_t column = 0; column < KEY_COLUMNS; column++) {
        struct lio_pg_bytes *array = lio_pg_add_int_array(&params);
        for (size_t i = column; i < claim->rows.count; i += KEY_COLUMNS)
            lio_pg_push_int(array, claim->rows.items[i]);
    }
    store_call(store, node, &statement, &params, NULL, done, context);
}

void causes_load_author(struct store *store, int64_t post, int64_t *author, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_AUTHORS, STORE_LOOKUP, rows_read_number}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {shard_of_post(post), post}};
    batch_call_for_shard(store, &statement, &arguments, author, done, context);
}

/* As an array of SQL, or NULL if it has none. */
static const char *spell_members(struct buf *out, const struct group *group)
{
    for (size_t i = 0; group != NULL && i < group->member_count; i++)
        buf_printf(out, "%s%" PRId64 "%s", i == 0 ? "{" : ",", group->members[i].user,
                   i + 1 == group->member_count ? "}" : "");
    return out->data;
}

void news_deliver(struct store *store, const struct news *news, const struct group *shown,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_DELIVER_NEWS, STORE_WRITE, NULL}, 7, 3, NO_GAP};
    const struct group *group = &news->group;
    struct buf lists[2] = {0};
    struct batch_arguments arguments = {
        {news->recipient, group->id, group->type, group->subject, news->since,
         group->members[0].since, news->is_repeat},
        {spell_members(&lists[0], group), spell_members(&lists[1], shown),
         shown != NULL ? notification_type_name(group->type) : NULL},
    };
    batch_call_for_user(store, &statement, &arguments, NULL, done, context);
    buf_fini(&lists[0]);
    buf_fini(&lists[1]);
}

static void read_app_commit(struct lio_pg_row *row, void *result)
{
    struct app_commit *commit = result;
    commit->outcome = (enum commit_outcome)lio_pg_next_int(row);
    commit->cause.type = lio_pg_next_int(row);
    commit->cause.recipient = lio_pg_next_int(row);
    commit->cause.subject = lio_pg_next_int(row);
    commit->cause.actor = lio_pg_next_int(row);
    commit->cause.since = lio_pg_next_int(row);
}

void app_notification_commit(struct store *store, const struct app_notification *notification,
                             struct app_commit *commit, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMMIT_APP_NOTIFICATIONS, STORE_WRITE, read_app_commit}, 5, 4, WRITE_GAP_MS};
    const struct cause *cause = &notification->cause;
    struct batch_arguments arguments = {
        {cause->recipient, cause->type, cause->subject, cause->actor, notification->fingerprint},
        {notification->type_name, notification->retry_key, notification->key, notification->data},
    };
    batch_call_for_user(store, &statement, &arguments, commit, done, context);
}

void notifications_sweep(struct store *store, int node, int64_t keep_ms, bool *has_more,
                         done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SWEEP_NOTIFICATIONS, STORE_WRITE,
                                               rows_read_flag};
    store_call_with(store, node, &statement, keep_ms, has_more, done, context);
}

void notifications_forget_actor(struct store *store, int64_t user, bool *had_any, done_fn *done,
                                void *context)
{
    static const struct statement statement = {SQL_FORGET_APP_ACTOR, STORE_WRITE, rows_read_flag};
    routed_write_everywhere(store, &statement, user, had_any, done, context);
}
