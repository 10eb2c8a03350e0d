/*
 * `feedctl import follows`. A follow has a side on each user's server. Reading sorts the sides by
 * server and primary key, which brings repeats together and makes the inserts cheap. A pass over
 * them checks names and limits; then the followees' sides are written, and the followers' last.
 *
 * That order keeps feeds exact wherever an import stops: a post that is delivered to someone who
 * does not yet follow its author is filtered out, but one that is not delivered would be missed.
 */
#include <stdlib.h>

#include "base/mem.h"
#include "commands.h"
#include "edges.h"
#include "feed/id.h"
#include "importer.h"
#include "sorter.h"
#include "store/import.h"

enum {
    BATCH_SIZE = 2000,
    FEW_FOLLOWERS = 10000, /* beyond this many, voiding every timeline is simpler than deleting */
};

/* A side as it is sorted. Its numbers are big-endian, and it ends where the name does. */
struct packed_side {
    uint8_t shard;
    char owner[8];
    char other[8];
    char ordinal[8]; /* in the file */
    char name[USER_NAME_MAX];
};

struct follows {
    struct importer importer;
    struct sorter *sides[IMPORT_SIDES][SERVERS_MAX];
    int64_t self_follows;
    int64_t distinct;
    struct numbers followers; /* up to one more than FEW_FOLLOWERS */
    int64_t first_ms;         /* of the follows' ids */

    /* The pass that is under way. */
    enum import_side side;
    struct buf batch; /* of struct import_follow */
    int64_t sent;
    int64_t added[IMPORT_SIDES];
};

/* Reading. ------------------------------------------------------------------------------------- */

/* Makes bytes sort as signed numbers do in an index, and undoes that. */
static int64_t flip_sign(int64_t number)
{
    return number ^ INT64_MIN;
}

static bool add_side(struct follows *follows, enum import_side side, const char *name,
                     int64_t owner, int64_t other, struct error *error)
{
    struct packed_side packed = {.shard = (uint8_t)shard_of_user(owner)};
    be64_store(packed.owner, flip_sign(owner));
    be64_store(packed.other, flip_sign(other));
    be64_store(packed.ordinal, follows->importer.lines);
    size_t size = strlen(name);
    memcpy(packed.name, name, size);
    int node = store_node_of_user(follows->importer.ctl->store, owner);
    return sorter_add(follows->sides[side][node], &packed,
                      offsetof(struct packed_side, name) + size, error);
}

static bool on_follow(void *context, const char *follower, const char *followee,
                      struct error *error)
{
    struct follows *follows = context;
    follows->importer.lines++;
    if (strcmp(follower, followee) == 0) {
        follows->self_follows++;
        return true;
    }
    const uint8_t *key = follows->importer.ctl->cluster.hash_key;
    int64_t from = user_number(key, follower, strlen(follower));
    int64_t to = user_number(key, followee, strlen(followee));
    return add_side(follows, IMPORT_FOLLOWING, follower, from, to, error) &&
           add_side(follows, IMPORT_FOLLOWED, followee, to, from, error);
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

static struct import_follow unpack(const struct follows *follows, const struct record *record)
{
    const struct packed_side *packed = (const struct packed_side *)record->data;
    int64_t ordinal = be64_load(packed->ordinal);
    struct import_follow follow = {
        .owner.number = flip_sign(be64_load(packed->owner)),
        .other = flip_sign(be64_load(packed->other)),
        .since = id_for_import(follows->first_ms + ordinal / ID_IMPORT_PLACES,
                               ordinal % ID_IMPORT_PLACES),
    };
    memcpy(follow.owner.name, packed->name, record->size - offsetof(struct packed_side, name));
    return follow;
}

static bool is_at_owner(const struct sorter *sorter, int64_t owner)
{
    const struct record *record = sorter_current(sorter);
    return record != NULL &&
           be64_load(record->data + offsetof(struct packed_side, owner)) == flip_sign(owner);
}

/* Takes the side that the sorter is at, and moves past its repeats. */
static bool take(const struct follows *follows, struct sorter *sorter, struct import_follow *follow,
                 struct error *error)
{
    *follow = unpack(follows, sorter_current(sorter));
    for (;;) {
        if (!sorter_advance(sorter, error))
            return false;
        if (!is_at_owner(sorter, follow->owner.number))
            return true;
        struct import_follow next = unpack(follows, sorter_current(sorter));
        if (strcmp(next.owner.name, follow->owner.name) != 0) {
            user_collision(error, next.owner.name);
            return false;
        }
        if (next.other != follow->other)
            return true;
    }
}

static struct import_follows batch_for(const struct follows *follows, int node)
{
    return (struct import_follows){node, (const struct import_follow *)follows->batch.data,
                                   follows->batch.size / sizeof(struct import_follow)};
}

static bool batch_has_room(const struct follows *follows, const struct sorter *sorter)
{
    return sorter_current(sorter) != NULL &&
           follows->batch.size < BATCH_SIZE * sizeof(struct import_follow);
}

static bool run_pass(struct follows *follows, enum import_side side, importer_send_fn *send,
                     struct error *error)
{
    follows->side = side;
    for (int node = 0; node < store_server_count(follows->importer.ctl->store); node++)
        if (!sorter_rewind(follows->sides[side][node], error))
            return false;
    return importer_keep_servers_busy(&follows->importer, send, follows, error);
}

/* Checking. ------------------------------------------------------------------------------------ */

/* A followee may have millions of sides, and only their name needs a check. */
static bool batch_followee(struct follows *follows, struct sorter *sorter, struct error *error)
{
    struct import_follow follow;
    do {
        if (!take(follows, sorter, &follow, error))
            return false;
    } while (is_at_owner(sorter, follow.owner.number));
    buf_add(&follows->batch, &follow, sizeof follow);
    return true;
}

static bool batch_follower(struct follows *follows, struct sorter *sorter, struct error *error)
{
    int64_t limit = follows->importer.ctl->settings.limits.follows;
    struct import_follow follow;
    int64_t count = 0;
    do {
        if (!take(follows, sorter, &follow, error))
            return false;
        if (++count > limit) {
            import_follow_limit(error, follow.owner.name, limit);
            return false;
        }
        buf_add(&follows->batch, &follow, sizeof follow);
    } while (is_at_owner(sorter, follow.owner.number));

    follows->distinct += count;
    if (follows->followers.count <= FEW_FOLLOWERS)
        numbers_add(&follows->followers, follow.owner.number);
    return true;
}

static bool send_check(void *context, int node, struct ctl_call *call, struct error *error)
{
    struct follows *follows = context;
    struct ctl *ctl = follows->importer.ctl;
    struct sorter *sorter = follows->sides[follows->side][node];
    bool of_followers = follows->side == IMPORT_FOLLOWING;
    for (follows->batch.size = 0; batch_has_room(follows, sorter);)
        if (!(of_followers ? batch_follower : batch_followee)(follows, sorter, error))
            return false;
    if (follows->batch.size == 0)
        return false;
    terminal_progress("checking: %jd follows", (intmax_t)follows->distinct);
    import_check_follows(ctl->store, batch_for(follows, node),
                         of_followers ? ctl->settings.limits.follows : INT64_MAX, ctl_on_done,
                         call);
    return true;
}

static bool check(struct follows *follows, struct error *error)
{
    int64_t now_ms;
    if (!import_read_time(follows->importer.ctl->store, &now_ms, error))
        return false;
    follows->first_ms = now_ms - 1 - follows->importer.lines / ID_IMPORT_PLACES;

    struct error cause;
    if (!run_pass(follows, IMPORT_FOLLOWING, send_check, &cause) ||
        !run_pass(follows, IMPORT_FOLLOWED, send_check, &cause))
        return importer_refuse(&cause, error);
    return true;
}

/* Writing. ------------------------------------------------------------------------------------- */

static bool send_write(void *context, int node, struct ctl_call *call, struct error *error)
{
    struct follows *follows = context;
    struct sorter *sorter = follows->sides[follows->side][node];
    struct import_follow follow;
    for (follows->batch.size = 0; batch_has_room(follows, sorter); follows->sent++) {
        if (!take(follows, sorter, &follow, error))
            return false;
        buf_add(&follows->batch, &follow, sizeof follow);
    }
    if (follows->batch.size == 0 || !importer_check_signals(error))
        return false;
    terminal_progress("writing %jd follows: %jd%%", (intmax_t)follows->distinct,
                      (intmax_t)(100 * follows->sent / (IMPORT_SIDES * follows->distinct)));
    import_add_follows(follows->importer.ctl->store, batch_for(follows, node), follows->side,
                       &follows->added[follows->side], ctl_on_done, call);
    return true;
}

static bool write_all(struct follows *follows, struct error *error)
{
    struct importer_outcome outcome = {0};
    importer_catch_signals();
    if (run_pass(follows, IMPORT_FOLLOWED, send_write, &outcome.error))
        run_pass(follows, IMPORT_FOLLOWING, send_write, &outcome.error);
    outcome.added = follows->added[IMPORT_FOLLOWING];
    outcome.readers = follows->followers.count <= FEW_FOLLOWERS ? &follows->followers : NULL;
    return importer_finish(&follows->importer, &outcome, error);
}

static void report(const struct follows *follows)
{
    int64_t added = follows->added[IMPORT_FOLLOWING];
    int64_t repeated = follows->importer.lines - follows->self_follows - follows->distinct;
    const struct importer_figure figures[] = {
        {"new", "new follows", added},
        {"known", "already known", follows->distinct - added},
        {"repeated", "repeated lines", repeated},
        {"self_follows", "self-follows", follows->self_follows},
    };
    importer_report(&follows->importer, figures, ARRAY_SIZE(figures));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct follows follows = {.importer.ctl = ctl};
    int servers = store_server_count(ctl->store);
    for (int side = 0; side < IMPORT_SIDES; side++)
        for (int node = 0; node < servers; node++)
            follows.sides[side][node] =
                sorter_new(IMPORTER_SORT_MEMORY / IMPORT_SIDES / (size_t)servers);

    bool done = read_file(&follows, error) && check(&follows, error) && write_all(&follows, error);
    if (done)
        report(&follows);

    for (int side = 0; side < IMPORT_SIDES; side++)
        for (int node = 0; node < servers; node++)
            sorter_free(follows.sides[side][node]);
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
    .run = run,
};
