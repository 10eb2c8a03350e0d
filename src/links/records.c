#include "links/records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "links/list_links.h"
#include "links/make_link.h"

enum {
    DAY_MS = 86400 * 1000
};

struct exported {
    struct link_page page;
    struct export_batch *batch;
    done_fn *done;
    void *context;
};

static void add_links(void *context, const struct error *error)
{
    struct exported *op = context;
    struct export_batch *batch = op->batch;
    for (size_t i = 0; i < json_array_size(op->page.links); i++) {
        json_t *record = json_pack("{s:s, s:s}", "type", "link", "user", batch->user.name);
        json_object_update(record, json_array_get(op->page.links, i));
        json_object_del(record, "short_url");
        export_add_line(batch->out, record);
    }
    batch->cursor.number = op->page.before;
    batch->more = op->page.has_more;
    json_decref(op->page.links);
    op->done(op->context, error);
    free(op);
}

static void export_some(struct export_batch *batch, done_fn *done, void *context)
{
    struct exported *op = mem_new(sizeof *op);
    int64_t before = batch->cursor.number > 0 ? batch->cursor.number : ID_MAX;
    *op = (struct exported){
        {batch->user.number, before, .limit = EXPORT_ROWS_MAX}, batch, done, context};
    list_links(batch->store, &op->page, add_links, op);
}

const struct export_section link_exports[] = {{"links", export_some}, {0}};

/* An import. Each code comes in as an alias. --------------------------------------------------- */

struct imported {
    struct link_draft draft;
    struct buf clicks;
    struct store *store;
    struct link_sink sink;
    int *outcome;
    done_fn *done;
    void *context;
};

static bool add_day(struct buf *clicks, int64_t unix_ms, const json_t *count)
{
    buf_printf(clicks, "%s\"%" PRId64 "\":%" PRId64, clicks->size > 1 ? "," : "", unix_ms / DAY_MS,
               (int64_t)json_integer_value(count));
    return json_is_integer(count) && json_integer_value(count) >= 0 &&
           json_integer_value(count) < INT64_C(1) << 48;
}

/* A total without its days counts on the day that the link was made. */
static bool read_clicks(const json_t *record, int64_t created_ms, struct buf *clicks,
                        struct error *error)
{
    json_t *days = field_get(record, "clicks_by_day");
    bool valid = days == NULL || json_is_object(days);
    buf_add_string(clicks, "{");
    for (void *at = json_object_iter(days); valid && at != NULL;
         at = json_object_iter_next(days, at)) {
        char time[32];
        int64_t unix_ms;
        snprintf(time, sizeof time, "%.11sT00:00:00Z", json_object_iter_key(at));
        valid =
            timestamp_parse(time, &unix_ms) && add_day(clicks, unix_ms, json_object_iter_value(at));
    }
    if (days == NULL && field_get(record, "clicks") != NULL)
        valid = add_day(clicks, created_ms, field_get(record, "clicks"));
    buf_add_string(clicks, "}");
    return valid || error_set(error, STATUS_INVALID,
                              "clicks must be a count, and clicks_by_day a count for each date");
}

static bool read_record(const json_t *record, const uint8_t *hash_key, struct imported *op,
                        struct error *error)
{
    struct link_draft *draft = &op->draft;
    char code[USER_NAME_MAX + 1];
    int64_t created_ms = json_integer_value(field_get(record, "created_at"));
    *draft = (struct link_draft){
        .link = {.created_ms = created_ms != 0 ? created_ms : clock_wall_ms(),
                 .expires_ms = json_integer_value(field_get(record, "expires_at")),
                 .state = json_is_true(field_get(record, "locked"))     ? LINK_LOCKED
                          : json_is_true(field_get(record, "disabled")) ? LINK_DISABLED
                                                                        : LINK_ON,
                 .url = json_string_value(field_get(record, "url"))},
        .is_alias = true,
        .is_import = true,
    };
    return field_read_user(record, "user", hash_key, &draft->owner, error) &&
           field_read_name(record, "code", code, USER_NAME_MAX, error) &&
           (alias_parse(code, &draft->code) ||
            error_set(error, STATUS_INVALID, "code " ALIAS_RULE)) &&
           target_url_check("url", draft->link.url, NULL, error) &&
           read_clicks(record, draft->link.created_ms, &op->clicks, error);
}

static bool check(const json_t *record, const uint8_t *hash_key, struct error *error)
{
    struct imported op = {0};
    bool valid = read_record(record, hash_key, &op, error);
    buf_fini(&op.clicks);
    return valid;
}

static void end(void *context, const struct error *error)
{
    struct imported *op = context;
    struct error refusal;
    *op->outcome = op->draft.outcome;
    op->done(op->context, error == NULL && op->draft.outcome == LINK_IS_TAKEN
                              ? link_refusal(&op->draft, store_settings(op->store), &refusal)
                              : error);
    buf_fini(&op->clicks);
    free(op);
}

static void take_holder(struct link_sink *sink, const struct link *link)
{
    struct imported *op = CONTAINER_OF(sink, struct imported, sink);
    if (link->state == LINK_ERASED || link->owner == op->draft.owner.number)
        op->draft.outcome = WRITE_NEEDLESS;
}

static void on_made(void *context, const struct error *error)
{
    struct imported *op = context;
    if (error == NULL && op->draft.outcome == LINK_IS_TAKEN)
        link_load(op->store, code_number(store_cluster(op->store)->hash_key, op->draft.code.text),
                  false, &op->sink, end, op);
    else
        end(op, error);
}

static void save(struct store *store, const json_t *record, int *outcome, done_fn *done,
                 void *context)
{
    struct imported *op = mem_new(sizeof *op);
    *op = (struct imported){.store = store,
                            .sink = {take_holder},
                            .outcome = outcome,
                            .done = done,
                            .context = context};
    read_record(record, store_cluster(store)->hash_key, op, &(struct error){0});
    op->draft.link.clicks_by_day = op->clicks.data;
    make_link(store, &op->draft, on_made, op);
}

const struct record_kind link_records[] = {{"link", 0, check, save}, {0}};
