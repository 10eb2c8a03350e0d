#include "moderation/store.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/act.h"
#include "routines.sql.h"
#include "schema.sql.h"
#include "store.sql.h"
#include "store/pg/batch.h"
#include "store/pg/routed.h"
#include "store/pg/rows.h"

static const struct migration_task indexes[] = {
    {"posts_hidden", .index = SQL_INDEX_OF_HIDDEN},
    {"posts_hidden_in_groups", .index = SQL_INDEX_OF_HIDDEN_IN_GROUPS},
    {"users_suspended", .index = SQL_INDEX_OF_SUSPENDED},
    {0},
};

static const struct migration migrations[] = {
    {14, "add reports and the moderators' log", SQL_MODERATION_MIGRATION, indexes},
    {0},
};

static const struct sharded_table tables[] = {
    {.name = "report_items"},
    {.name = "reports"},
    {.name = "report_quotas", .erased_by = "reporter"},
    {.name = "moderation_log"},
    {0},
};

static int64_t heard_kinds(const struct settings *settings)
{
    (void)settings;
    return act_bit(ACT_RULING);
}

static const struct act_listener listener = {"log_rulings", .takes_ids = true,
                                             .kinds = heard_kinds};

const struct schema moderation_schema = {migrations, tables, SQL_MODERATION_ROUTINES, &listener};

void reports_spend(struct store *store, const struct user *reporter, int64_t target,
                   enum write_outcome *outcome, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_SPEND_REPORTS, STORE_WRITE, outcome_read}, 3, 1, WRITE_GAP_MS};
    struct batch_arguments arguments = {
        {reporter->number, target, store_settings(store)->moderation.daily_reports},
        {reporter->name}};
    batch_call_for_user(store, &statement, &arguments, outcome, done, context);
}

static void read_filing(struct lio_pg_row *row, void *result)
{
    struct filing *filing = result;
    outcome_read(row, &filing->outcome);
    filing->item = lio_pg_next_int(row);
}

void reports_file(struct store *store, struct filing *filing, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_FILE_REPORTS, STORE_WRITE, read_filing}, 4, 7, WRITE_GAP_MS};
    const struct report *report = &filing->report;
    int64_t post = report->post.id;
    struct batch_arguments arguments = {
        {post != 0 ? shard_of_post(post) : shard_of_user(report->user.number),
         post != 0 ? post : filing->key, report->user.number, filing->reporter.number},
        {report->user.name, filing->reporter.name, report->reason, report->text, filing->copy,
         filing->retry_key, filing->about},
    };
    batch_call_for_shard(store, &statement, &arguments, filing, done, context);
}

static void read_item(struct lio_pg_row *row, void *result)
{
    struct item *item = result;
    item->id = lio_pg_next_int(row);
    item->shard = lio_pg_next_int(row);
    item->subject = lio_pg_next_int(row);
    item->group = lio_pg_next_int(row);
}

static void clear_item(void *item)
{
    *(struct item *)item = (struct item){0};
}

void items_find(struct store *store, int64_t id, struct item *item, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_FIND_ITEMS, STORE_LOOKUP, read_item}, 1, 0, NO_GAP};
    batch_call_everywhere(store, &statement, &(struct batch_arguments){.numbers = {id}}, clear_item,
                          item, done, context);
}

static void read_json(struct lio_pg_row *row, void *json)
{
    *(char **)json = mem_copy_string(lio_pg_next_text(row));
}

void items_set_state(struct store *store, const struct item *item, enum item_state state,
                     const struct ruling *ruling, char **json, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_SET_ITEM_STATES, STORE_WRITE, read_json}, 3, 1, WRITE_GAP_MS};
    char *text = ruling_to_json(ruling);
    struct batch_arguments arguments = {{item->shard, item->id, state}, {text}};
    batch_call_for_shard(store, &statement, &arguments, json, done, context);
    free(text);
}

void reports_sweep(struct store *store, int node, bool *had_any, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SWEEP_REPORTS, STORE_WRITE, rows_read_flag};
    store_call_with(store, node, &statement, store_settings(store)->moderation.keep_ms, had_any,
                    done, context);
}

void moderation_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                            void *context)
{
    static const struct statement statement = {SQL_FORGET_IN_MODERATION, STORE_WRITE,
                                               rows_read_flag};
    routed_write_everywhere(store, &statement, user, had_any, done, context);
}
