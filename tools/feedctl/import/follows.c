/*
 * `feedctl import follows`. A follow has a side in each user's row. Reading sorts the sides by
 * server and primary key, which brings repeats together, and the two sides that share a row. One
 * pass over them checks names and limits, and a second writes each row once, in the index's order.
 */
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/edges.h"
#include "feedctl/import/importer.h"
#include "feedctl/import/sorter.h"
#include "store/admin/import.h"

enum {
    BATCH_SIZE = 2000,
    FEW_FOLLOWERS = 10000, /* beyond this many, it is simpler to invalidate every timeline */
};

enum side {
    SIDE_FOLLOWING, /* the owner is the follower */
    SIDE_FOLLOWED,
};

/* A side as it is sorted. Its numbers are big-endian, and it ends where the name does. */
struct packed_side {
    uint8_t shard;
    char owner[8];
    char other[8];
    char ordinal[8]; /* in the file */
    uint8_t side;
    char name[USER_NAME_MAX];
};

struct follows {
    struct importer importer;
    struct sorter *sides[SERVERS_MAX];
    int64_t first_ms; /* of the follows' ids */
    struct buf batch; /* of struct import_relation */

    /* What the check finds. */
    int64_t distinct;
    int64_t self_follows;
    struct numbers followers; /* up to one more than FEW_FOLLOWERS */

    int64_t sent;
    int64_t added;
};

/* Reading. ------------------------------------------------------------------------------------- */

/* Makes bytes sort as signed numbers do in an index, and undoes that. */
static int64_t flip_sign(int64_t number)
{
    return number ^ INT64_MIN;
}

static bool add_side(struct follows *follows, enum side side, const char *name, int64_t owner,
                     int64_t other, struct error *error)
{
    struct packed_side packed = {.shard = (uint8_t)shard_of_user(owner), .side = (uint8_t)side};
    be64_store(packed.owner, flip_sign(owner));
    be64_store(packed.other, flip_sign(other));
    be64_store(packed.ordinal, follows->importer.lines);
    size_t size = strlen(name);
    memcpy(packed.name, name, size);
    int node = store_node_of_user(follows->importer.ctl->ops.store, owner);
    return sorter_add(follows->sides[node], &packed, offsetof(struct packed_side, name) + size,
                      error);
}

static bool on_follow(void *context, const char *follower, const char *followee,
                      struct error *error)
{
    struct follows *follows = context;
    follows->importer.lines++;
    const uint8_t *key = follows->importer.ctl->ops.cluster.hash_key;
    int64_t from = user_number(key, follower, strlen(follower));
    int64_t to = user_number(key, followee, strlen(followee));
    return add_side(follows, SIDE_FOLLOWING, follower, from, to, error) &&
           add_side(follows, SIDE_FOLLOWED, followee, to, from, error);
}

static bool on_bad_line(void *context, int64_t line, const struct error *cause, struct error *error)
{
    struct follows *follows = context;
    return importer_bad_line(&follows->importer, line, cause, error);
}

static void on_note(void *context, int64_t line, const char *text)
{
    (void)context;
    importer_note(line, text);
}

static bool on_line(void *edges, const struct line *line, struct error *error)
{
    return edges_add(edges, line, error);
}

static bool on_end(void *edges, struct error *error)
{
    return edges_end(edges, error);
}

static bool read_file(struct follows *follows, struct error *error)
{
    struct edges *edges = edges_new((struct edge_sink){on_follow, on_bad_line, on_note, follows});
    bool read =
        importer_read(&follows->importer, (struct importer_reader){on_line, on_end, edges}, error);
    edges_free(edges);
    return read;
}

/* Passes over the sorted sides. ---------------------------------------------------------------- */

/* The side that a sorter is at, if it is this owner's. */
static const struct packed_side *side_of(const struct sorter *sorter, int64_t owner)
{
    const struct record *record = sorter_current(sorter);
    const struct packed_side *packed = record != NULL ? (const void *)record->data : NULL;
    return packed != NULL && be64_load(packed->owner) == flip_sign(owner) ? packed : NULL;
}

static struct user current_owner(const struct sorter *sorter)
{
    const struct record *record = sorter_current(sorter);
    const struct packed_side *packed = (const void *)record->data;
    struct user owner = {.number = flip_sign(be64_load(packed->owner))};
    memcpy(owner.name, packed->name, record->size - offsetof(struct packed_side, name));
    return owner;
}

/* The first line that states a follow gives it its id. */
static void set_flag(struct import_relation *relation, const struct packed_side *packed,
                     int64_t first_ms)
{
    int64_t *flag = packed->side == SIDE_FOLLOWING ? &relation->following : &relation->followed;
    int64_t ordinal = be64_load(packed->ordinal);
    if (*flag == 0)
        *flag = id_for_import(first_ms + ordinal / ID_IMPORT_OFFSETS, ordinal % ID_IMPORT_OFFSETS);
}

/* Takes every side of the row that the sorter is at. */
static bool take(const struct follows *follows, struct sorter *sorter,
                 struct import_relation *relation, struct error *error)
{
    struct user owner = current_owner(sorter);
    const struct packed_side *first = (const void *)sorter_current(sorter)->data;
    int64_t other = be64_load(first->other);
    *relation = (struct import_relation){.owner = owner, .other = flip_sign(other)};
    for (const struct packed_side *packed; (packed = side_of(sorter, owner.number)) != NULL;) {
        if (strcmp(current_owner(sorter).name, owner.name) != 0) {
            user_collision(error, owner.name);
            return false;
        }
        if (be64_load(packed->other) != other)
            break;
        set_flag(relation, packed, follows->first_ms);
        if (!sorter_advance(sorter, error))
            return false;
    }
    return true;
}

static bool is_self_follow(const struct import_relation *relation)
{
    return relation->owner.number == relation->other;
}

static struct import_relations batch_for(const struct follows *follows, int node)
{
    return (struct import_relations){node, (const void *)follows->batch.data,
                                     follows->batch.size / sizeof(struct import_relation)};
}

static bool batch_has_room(const struct follows *follows, int node)
{
    return sorter_current(follows->sides[node]) != NULL &&
           batch_for(follows, node).count < BATCH_SIZE;
}

static bool run_pass(struct follows *follows, importer_send_fn *send, struct error *error)
{
    STORE_FOREACH_NODE (node, follows->importer.ctl->ops.store)
        if (!sorter_rewind(follows->sides[node], error))
            return false;
    return importer_keep_servers_busy(&follows->importer, send, follows, error);
}

/* Checking. ------------------------------------------------------------------------------------ */

/* Batches an owner's name and all whom they follow, but not their followers, who may be millions.
 */
static bool batch_owner(struct follows *follows, struct sorter *sorter, struct error *error)
{
    int64_t limit = follows->importer.ctl->settings.limits.follows;
    struct import_relation relation = {.owner = current_owner(sorter)};
    buf_add(&follows->batch, &relation, sizeof relation);
    int64_t count = 0;
    while (side_of(sorter, relation.owner.number) != NULL) {
        if (!take(follows, sorter, &relation, error))
            return false;
        follows->self_follows += is_self_follow(&relation);
        if (relation.following == 0 || is_self_follow(&relation))
            continue;
        if (++count > limit) {
            import_follow_limit(error, relation.owner.name, limit);
            return false;
        }
        buf_add(&follows->batch, &relation, sizeof relation);
    }
    follows->distinct += count;
    if (count > 0 && follows->followers.count <= FEW_FOLLOWERS)
        numbers_add(&follows->followers, relation.owner.number);
    return true;
}

static bool send_check(void *context, int node, struct call *call, struct error *error)
{
    struct follows *follows = context;
    struct ctl *ctl = follows->importer.ctl;
    for (follows->batch.size = 0; batch_has_room(follows, node);)
        if (!batch_owner(follows, follows->sides[node], error))
            return false;
    if (follows->batch.size == 0)
        return false;
    terminal_progress("checking: %jd follows", (intmax_t)follows->distinct);
    import_check_relations(ctl->ops.store, batch_for(follows, node), ctl->settings.limits.follows,
                           call_done, call);
    return true;
}

static bool check(struct follows *follows, struct error *error)
{
    if (!importer_read_time(&follows->importer, error))
        return false;
    follows->first_ms = follows->importer.now_ms - follows->importer.lines / ID_IMPORT_OFFSETS;

    struct error cause;
    return run_pass(follows, send_check, &cause) || importer_refuse(&cause, error);
}

/* Writing. ------------------------------------------------------------------------------------- */

static bool send_write(void *context, int node, struct call *call, struct error *error)
{
    struct follows *follows = context;
    for (follows->batch.size = 0; batch_has_room(follows, node);) {
        struct import_relation relation;
        if (!take(follows, follows->sides[node], &relation, error))
            return false;
        if (is_self_follow(&relation))
            continue;
        buf_add(&follows->batch, &relation, sizeof relation);
        follows->sent += relation.following != 0;
    }
    if (follows->batch.size == 0 || !importer_check_signals(error))
        return false;
    terminal_progress("writing: %jd of %jd follows", (intmax_t)follows->sent,
                      (intmax_t)follows->distinct);
    import_add_relations(follows->importer.ctl->ops.store, batch_for(follows, node),
                         &follows->added, call_done, call);
    return true;
}

static bool write_all(struct follows *follows, struct error *error)
{
    struct importer_outcome outcome = {0};
    importer_catch_signals();
    run_pass(follows, send_write, &outcome.error);
    outcome.added = follows->added;
    outcome.readers = follows->followers.count <= FEW_FOLLOWERS ? &follows->followers : NULL;
    return importer_finish(&follows->importer, &outcome, error);
}

static void report(const struct follows *follows)
{
    int64_t repeated = follows->importer.lines - follows->self_follows - follows->distinct;
    const struct importer_figure figures[] = {
        {"new", "new follows", follows->added},
        {"known", "already known", follows->distinct - follows->added},
        {"repeated", "repeated lines", repeated},
        {"self_follows", "self-follows", follows->self_follows},
    };
    importer_report(&follows->importer, figures, ARRAY_SIZE(figures));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct follows follows = {.importer.ctl = ctl};
    int servers = cluster_server_count(&ctl->ops.cluster);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        follows.sides[node] = sorter_new(IMPORTER_SORT_MEMORY / (size_t)servers);

    bool done = read_file(&follows, error) && check(&follows, error) && write_all(&follows, error);
    if (done)
        report(&follows);

    STORE_FOREACH_NODE (node, ctl->ops.store)
        sorter_free(follows.sides[node]);
    numbers_fini(&follows.followers);
    buf_fini(&follows.batch);
    return done;
}

const struct command import_follows_command = {
    .name = "import follows",
    .operands = "FILE",
    .summary = "add the follows in an edge list; - is standard input",
    .min_operands = 1,
    .max_operands = 1,
    .options = IMPORTER_OPTIONS,
    .query_timeout_ms = IMPORTER_QUERY_TIMEOUT_MS,
    .uses = "redis nats limits.follows",
    .run = run,
};
