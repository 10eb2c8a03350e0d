/* Each batch is listed on the user's server, and completed with the bodies or names it refers to.
 */
#include "service/read/export_records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "base/timestamp.h"
#include "feed/id.h"
#include "feed/relation.h"
#include "service/read/export_entries.h"
#include "store/data/bodies.h"
#include "store/data/threads.h"
#include "store/data/users.h"

static step_fn list_rows, load_details, find_links, load_owners, write_lines;
static step_fn *const steps[] = {list_rows,   load_details, find_links,
                                 load_owners, write_lines,  NULL};

struct operation {
    struct steps steps;
    enum export_kind kind;
    struct export_batch *batch;
    struct export_rows rows;
    struct post posts[EXPORT_ROWS_MAX];
    struct profile others[EXPORT_ROWS_MAX];
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    for (size_t i = 0; i < op->rows.count; i++)
        post_fini(&op->posts[i]);
    free(op);
}

static void start(enum export_kind kind, struct export_batch *batch, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->kind = kind;
    op->batch = batch;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void read_posts(struct export_batch *batch, done_fn *done, void *context)
{
    start(EXPORT_POSTS, batch, done, context);
}

static void read_likes(struct export_batch *batch, done_fn *done, void *context)
{
    start(EXPORT_LIKES, batch, done, context);
}

static void read_relations(struct export_batch *batch, done_fn *done, void *context)
{
    start(EXPORT_RELATIONS, batch, done, context);
}

static void read_deleted_keys(struct export_batch *batch, done_fn *done, void *context)
{
    start(EXPORT_KEYS, batch, done, context);
}

const struct export_section core_exports[] = {
    {"posts", read_posts},
    {"likes", read_likes},
    {"relations", read_relations},
    {"entries", export_entries},
    {"deleted keys", read_deleted_keys},
    {0},
};

static void list_rows(void *context)
{
    struct operation *op = context;
    const struct export_batch *batch = op->batch;
    export_list(batch->store, batch->user.number, op->kind, &batch->cursor, &op->rows,
                AWAIT(&op->steps));
}

static void load_details(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->rows.count; i++) {
        int64_t number = op->rows.items[i].key.number;
        if (op->kind == EXPORT_POSTS)
            bodies_load(op->batch->store, number, &op->posts[i], AWAIT(&op->steps));
        else if (op->kind == EXPORT_RELATIONS)
            users_load_profile(op->batch->store, number, &op->others[i], AWAIT(&op->steps));
    }
}

static void find_links(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->rows.count; i++)
        if (post_needs_links(&op->posts[i]))
            threads_find_links(op->batch->store, &op->posts[i], AWAIT(&op->steps));
}

static void load_owners(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->rows.count; i++)
        if (op->posts[i].thread.root_author != 0)
            users_load_profile(op->batch->store, op->posts[i].thread.root_author, &op->others[i],
                               AWAIT(&op->steps));
}

/* The first post of a thread may be deleted, or in an export that is imported later or never. */
static bool has_restricted_thread(const struct post *post, const struct profile *owner)
{
    struct traits traits;
    traits_decode(&traits, post->content.traits);
    if (post->thread.root_author == 0 || post->thread.is_cut)
        return traits.has_restricted_thread;
    return traits.group == 0 && (post->thread.is_restricted || owner->account_status.is_private);
}

static void add_post(struct buf *out, const struct post *post, const struct profile *owner)
{
    if (post_is_deleted(post))
        return;
    buf_add_string(out, "{\"type\":\"post\",");
    post_render_attachments(post, false, out);
    post_render_stored(post, out);
    if (has_restricted_thread(post, owner))
        buf_add_string(out, ",\"restricted_thread\":true");
    buf_add_string(out, "}\n");
}

static void add_relation(struct buf *out, const char *type, const char *user, const char *target,
                         int64_t since, int64_t until_ms)
{
    struct timestamp until = timestamp_format(until_ms);
    struct timestamp created = timestamp_format(id_time_ms(since));
    if (since > 0 && user[0] != '\0' && target[0] != '\0')
        export_add_line(out, json_pack("{s:s, s:s, s:s, s:s, s:s*}", "type", type, "user", user,
                                       "target", target, "created_at", created.text, "until",
                                       until_ms != 0 ? until.text : NULL));
}

static void add_relations(struct buf *out, const char *own, const char *other, const int64_t *since)
{
    add_relation(out, "follow", own, other, since[RELATION_FOLLOWING - 1], 0);
    add_relation(out, "follow", other, own, since[RELATION_FOLLOWED_BY - 1], 0);
    add_relation(out, "mute", own, other, since[RELATION_MUTING - 1], since[RELATION_FOLLOWED_BY]);
    add_relation(out, "block", own, other, since[RELATION_BLOCKING - 1], 0);
}

static void add_row(struct operation *op, size_t index)
{
    const struct export_row *row = &op->rows.items[index];
    const char *name = op->batch->user.name;
    struct buf *out = op->batch->out;
    if (op->kind == EXPORT_POSTS) {
        add_post(out, &op->posts[index], &op->others[index]);
    } else if (op->kind == EXPORT_RELATIONS) {
        add_relations(out, name, op->others[index].name, row->values);
    } else if (op->kind == EXPORT_LIKES && row->values[0] > 0) {
        struct timestamp created = timestamp_format(row->values[0] / 1000);
        export_add_line(out, json_pack("{s:s, s:s, s:o, s:s}", "type", "like", "user", name, "post",
                                       json_sprintf("%" PRId64, row->key.number), "created_at",
                                       created.text));
    } else if (op->kind == EXPORT_KEYS && row->values[0] == 0) {
        export_add_line(out, json_pack("{s:s, s:s, s:s, s:b}", "type", "post", "author", name,
                                       "key", row->key.text, "deleted", true));
    }
}

static void write_lines(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->rows.count; i++)
        add_row(op, i);
    op->batch->more = op->rows.count == EXPORT_ROWS_MAX;
    if (op->batch->more)
        op->batch->cursor = op->rows.items[op->rows.count - 1].key;
}
