/*
 * The user's record comes first, then each kind of holding, a part at a time. A part is listed on
 * the user's server, and completed with the bodies or the names that it refers to.
 */
#include "service/read/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/id.h"
#include "feed/relation.h"
#include "store/data/bodies.h"
#include "store/data/export.h"
#include "store/data/users.h"

struct user_export {
    struct store *store;
    struct user user;
    bool begun;
    struct profile profile;
    int64_t last_read;

    enum holding_kind kind;
    struct holdings part;
    struct post posts[HOLDINGS_MAX];
    struct profile others[HOLDINGS_MAX];

    struct buf *out;
    done_fn *done;
    void *context;
};

struct user_export *export_new(struct service *service, const struct user *user)
{
    struct user_export *op = mem_new(sizeof *op);
    op->store = service->store;
    op->user = *user;
    return op;
}

void export_free(struct user_export *op)
{
    free(op);
}

/* Takes over `record`. */
static void add_line(struct buf *out, json_t *record)
{
    char *text = mem_check(json_dumps(record, JSON_COMPACT));
    buf_printf(out, "%s\n", text);
    free(text);
    json_decref(record);
}

static json_t *id_or_null(int64_t id)
{
    return id != 0 ? json_sprintf("%" PRId64, id) : NULL;
}

static void add_post(struct buf *out, const struct post *post)
{
    if (post_is_deleted(post))
        return;
    buf_add_string(out, "{\"type\":\"post\",");
    post_render_stored(post, out);
    buf_add_string(out, "}\n");
}

static void add_relation(struct buf *out, const char *type, const char *user, const char *target,
                         int64_t since)
{
    struct timestamp created = timestamp_format(id_time_ms(since));
    if (since > 0 && user[0] != '\0' && target[0] != '\0')
        add_line(out, json_pack("{s:s, s:s, s:s, s:s}", "type", type, "user", user, "target",
                                target, "created_at", created.text));
}

static void add_relations(struct buf *out, const char *own, const char *other, const int64_t *since)
{
    add_relation(out, "follow", own, other, since[RELATION_FOLLOWING - 1]);
    add_relation(out, "follow", other, own, since[RELATION_FOLLOWED_BY - 1]);
    add_relation(out, "mute", own, other, since[RELATION_MUTING - 1]);
    add_relation(out, "block", own, other, since[RELATION_BLOCKING - 1]);
}

static void add_holding(struct user_export *op, size_t index)
{
    const struct holding *holding = &op->part.items[index];
    const char *name = op->user.name;
    if (op->kind == HOLDING_POST) {
        add_post(op->out, &op->posts[index]);
    } else if (op->kind == HOLDING_RELATION) {
        add_relations(op->out, name, op->others[index].name, holding->values);
    } else if (op->kind == HOLDING_LIKE) {
        struct timestamp created = timestamp_format(holding->values[0]);
        add_line(op->out, json_pack("{s:s, s:s, s:o, s:s}", "type", "like", "user", name, "post",
                                    id_or_null(holding->key), "created_at", created.text));
    } else {
        add_line(op->out, json_pack("{s:s, s:s, s:s, s:b}", "type", "post", "author", name, "key",
                                    holding->text, "deleted", true));
    }
}

static void read_part(struct user_export *op);

static void on_completed(void *context, const struct error *error)
{
    struct user_export *op = context;
    for (size_t i = 0; i < op->part.count; i++) {
        if (error == NULL)
            add_holding(op, i);
        post_fini(&op->posts[i]);
        op->others[i] = (struct profile){0};
    }
    if (op->part.count < HOLDINGS_MAX) {
        op->kind++;
        op->part.count = 0;
    }
    if (error == NULL && op->out->size == 0)
        read_part(op);
    else
        op->done(op->context, error);
}

static void on_listed(void *context, const struct error *error)
{
    struct user_export *op = context;
    struct join *join = join_add(join_new(on_completed, op));
    for (size_t i = 0; i < op->part.count; i++) {
        int64_t key = op->part.items[i].key;
        if (op->kind == HOLDING_POST)
            bodies_load(op->store, key, &op->posts[i], join_done, join_add(join));
        else if (op->kind == HOLDING_RELATION)
            users_load_profile(op->store, key, &op->others[i], join_done, join_add(join));
    }
    join_done(join, error);
}

static void read_part(struct user_export *op)
{
    if (op->kind == HOLDING_KINDS)
        op->done(op->context, NULL);
    else
        holdings_read_next(op->store, op->user.number, op->kind, &op->part, on_listed, op);
}

static void on_user(void *context, const struct error *error)
{
    struct user_export *op = context;
    const struct account_status *account_status = &op->profile.account_status;
    struct error refusal;
    if (error == NULL)
        error = profile_refuses_writes(&op->profile, &op->user, &refusal);
    if (error == NULL)
        add_line(op->out, json_pack("{s:s, s:s, s:b, s:s, s:o*}", "type", "user", "id",
                                    op->user.name, "private", account_status->is_private, "state",
                                    user_state_name(account_status->state), "last_read",
                                    id_or_null(op->last_read)));
    op->done(op->context, error);
}

void export_next(struct user_export *op, struct buf *out, done_fn *done, void *context)
{
    op->out = out;
    op->done = done;
    op->context = context;
    if (op->begun) {
        read_part(op);
        return;
    }
    op->begun = true;
    struct join *join = join_new(on_user, op);
    users_load_profile(op->store, op->user.number, &op->profile, join_done, join_add(join));
    users_load_marker(op->store, op->user.number, &op->last_read, join_done, join_add(join));
}
