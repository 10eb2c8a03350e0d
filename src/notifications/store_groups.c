#include "notifications/store_groups.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"
#include "store_groups.sql.h"

enum {
    PACKED_SIZE = 2 * sizeof(int64_t) + 1, /* of a notice, and of a member */
    LOOKUP_MEMBERS_MAX = 256,              /* longer lists count as scans */
};

static void read_group(struct lio_pg_row *row, void *result)
{
    struct listed_groups *listed = result;
    listed->lowest = lio_pg_next_int(row);
    struct group group = {.id = lio_pg_next_int(row)};
    group.type = lio_pg_next_int(row);
    group.subject = lio_pg_next_int(row);
    int64_t actor = lio_pg_next_int(row);
    size_t size;
    const char *at = lio_pg_next_bytes(row, &size);
    for (; group.notice_count < size / PACKED_SIZE && group.notice_count < NOTICES_MAX;
         at += PACKED_SIZE)
        group.notices[group.notice_count++] =
            (struct notice){be64_load(at), be64_load(at + 8), at[16]};
    if (type_is_single(group.type))
        group.members[group.member_count++] =
            (struct member){group.notices[0].since, .user = actor};
    buf_add(&listed->groups, &group, sizeof group);
}

void groups_list(struct store *store, const struct group_query *query, struct listed_groups *listed,
                 done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LIST_GROUPS, STORE_LOOKUP, read_group}, 6, 1, NO_GAP};
    struct batch_arguments arguments = {
        {query->recipient, query->window.after, query->window.before, query->kept.after,
         query->kept.before, (int64_t)query->limit},
        {query->types},
    };
    batch_call_for_user(store, &statement, &arguments, listed, done, context);
}

void groups_load(struct store *store, const struct group_query *query, int64_t id,
                 struct listed_groups *listed, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_GROUPS, STORE_LOOKUP, read_group}, 3, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {query->recipient, id, query->kept.after}};
    batch_call_for_user(store, &statement, &arguments, listed, done, context);
}

/* Members. ------------------------------------------------------------------------------------- */

static void clear_members(void *result)
{
    struct member_rows *rows = result;
    *rows = (struct member_rows){.members = rows->members};
    rows->members.size = 0;
}

/* Returns how many it has added, and sets `last` to the earliest of them. */
static size_t add_members(struct lio_pg_row *row, struct member_rows *rows, struct member *last)
{
    size_t size;
    const char *packed = lio_pg_next_bytes(row, &size);
    for (const char *at = packed; at < packed + size; at += PACKED_SIZE) {
        struct member member = {be64_load(at), be64_load(at + 8), at[16]};
        buf_add(&rows->members, &member, sizeof member);
        if (at == packed || members_latest_first(&member, last) > 0)
            *last = member;
    }
    return size / PACKED_SIZE;
}

static void read_members(struct lio_pg_row *row, void *result)
{
    struct member_rows *rows = result;
    size_t limit = (size_t)lio_pg_next_int(row);
    struct member last = {0};
    if (add_members(row, rows, &last) == limit && members_latest_first(&last, &rows->floor) < 0)
        rows->floor = last;
}

#define MEMBERS_IN(lane, list)                                                             \
    {                                                                                      \
        {SQL_LIST_MEMBERS list " " SQL_LIST_MEMBERS_END, lane, read_members}, 5, 0, NO_GAP \
    }
#define MEMBERS(list)                                                \
    {                                                                \
        MEMBERS_IN(STORE_LOOKUP, list), MEMBERS_IN(STORE_SCAN, list) \
    }

void members_list(struct store *store, int64_t recipient, const struct group *group,
                  struct member first, size_t limit, struct member_rows *rows, done_fn *done,
                  void *context)
{
    static const struct batch_statement statements[][2] = {
        [0] = MEMBERS(SQL_ACTORS_OF_APP),
        [NOTIFY_LIKE] = MEMBERS(SQL_LIKERS),
        [NOTIFY_REACTION] = MEMBERS(SQL_REACTORS),
        [NOTIFY_REPOST] = MEMBERS(SQL_REPOSTERS),
        [NOTIFY_FOLLOW] = MEMBERS(SQL_FOLLOWERS_OF_DAY),
        [NOTIFY_FOLLOW_REQUEST] = MEMBERS(SQL_REQUESTER),
    };
    const struct batch_statement *statement =
        &statements[group->type <= NOTIFY_BUILT_IN ? group->type : 0][limit > LOOKUP_MEMBERS_MAX];
    bool is_request = group->type == NOTIFY_FOLLOW_REQUEST;
    struct batch_arguments arguments = {.numbers = {is_request ? group->subject : recipient,
                                                    is_request ? recipient : group->subject,
                                                    first.since, first.user, (int64_t)limit}};
    clear_members(rows);
    if (type_has_post(group->type))
        batch_call_everywhere(store, statement, &arguments, clear_members, rows, done, context);
    else
        batch_call_for_user(store, statement, &arguments, rows, done, context);
}

size_t member_rows_sort(struct member_rows *rows)
{
    struct member *members = (void *)rows->members.data;
    size_t count = rows->members.size / sizeof *members;
    if (count > 0)
        qsort(members, count, sizeof *members, members_latest_first);
    while (count > 0 && members_latest_first(&members[count - 1], &rows->floor) > 0)
        count--;
    return count;
}

struct probe {
    struct routed routed;
    struct scan_request scan;
    int64_t post;
    const struct numbers *users;
    struct member_rows *rows;
    done_fn *done;
    void *context;
};

static void on_probed(void *context, const PGresult *rows, const struct error *error)
{
    struct probe *probe = context;
    if (error == NULL) {
        struct lio_pg_row row = {rows, 0, 0};
        probe->rows->total += lio_pg_next_int(&row);
        add_members(&row, probe->rows, &(struct member){0});
    }
    join_done(&probe->routed.queries, error);
}

static void probe_every_server(void *context)
{
    struct probe *probe = context;
    struct store *store = probe->routed.store;
    clear_members(probe->rows);
    STORE_FOREACH_NODE (node, store) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, probe->post);
        struct lio_pg_bytes *users = lio_pg_add_int_array(&params);
        for (size_t i = 0; i < probe->users->count; i++)
            if (store_node_of_user(store, probe->users->items[i]) == node)
                lio_pg_push_int(users, probe->users->items[i]);
        join_add(&probe->routed.queries);
        store_scan_by_map(store, node, probe->scan, SQL_PROBE_LIKERS, &params, on_probed, probe);
    }
}

static void end_probe(void *context, const struct error *error)
{
    struct probe *probe = context;
    probe->done(probe->context, error);
    free(probe);
}

void likers_probe(struct store *store, const struct requester *requester, int64_t post,
                  const struct numbers *users, struct member_rows *rows, done_fn *done,
                  void *context)
{
    struct probe *probe = mem_new(sizeof *probe);
    *probe = (struct probe){{store, probe_every_server, end_probe, .context = probe},
                            {requester, users->count},
                            post,
                            users,
                            rows,
                            done,
                            context};
    routed_start(&probe->routed);
}

/* The app's own. ------------------------------------------------------------------------------- */

static void read_app_row(struct lio_pg_row *row, void *result)
{
    struct app_row *found = result;
    found->id = lio_pg_next_int(row);
    found->actor = lio_pg_next_int(row);
    found->type_name = mem_copy_string(lio_pg_next_text(row));
    found->key = mem_copy_string(lio_pg_next_text(row));
    found->data = mem_copy_string(lio_pg_next_text(row));
}

void app_row_load(struct store *store, int64_t recipient, int64_t id, struct app_row *row,
                  done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_LOAD_APP_ROWS, STORE_LOOKUP, read_app_row}, 2, 0, NO_GAP};
    struct batch_arguments arguments = {.numbers = {recipient, id}};
    batch_call_for_user(store, &statement, &arguments, row, done, context);
}

void app_row_fini(struct app_row *row)
{
    free(row->type_name);
    free(row->key);
    free(row->data);
}
