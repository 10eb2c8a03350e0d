/* `feedctl import follows`. */
#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/importer.h"
#include "store/admin/import.h"
#include "store/data/users.h"
#include "store/pg/rows.h"

enum {
    NAMED_USERS = 1 << 20
};

/* `named` has some of the users whose name is staged, by the low bits of their number. */
static const char *name_unless_staged(int64_t *named, const struct user *user)
{
    int64_t *slot = &named[user->number & (NAMED_USERS - 1)];
    bool is_staged = *slot == user->number;
    *slot = user->number;
    return is_staged ? NULL : user->name;
}

static bool stage(struct importer *importer, const struct reader_row *row, struct error *cause,
                  struct error *error)
{
    const uint8_t *hash_key = importer->ops->cluster.hash_key;
    struct user follower;
    struct user followee;
    if (!field_read_user(row->fields, "follower", hash_key, &follower, cause) ||
        !field_read_user(row->fields, "followee", hash_key, &followee, cause))
        return true;
    importer->counts.ended += row->has_ended;
    if (row->has_ended)
        return true;

    /* Reading a millisecond's worth of ids takes far longer than that, so these are in the past. */
    int64_t id = id_for_import(importer->now_ms + importer->counts.lines / ID_IMPORT_OFFSETS,
                               importer->counts.lines % ID_IMPORT_OFFSETS);
    const int64_t numbers[] = {id, follower.number, followee.number};
    const char *names[2];
    names[0] = name_unless_staged(importer->context, &follower);
    names[1] = name_unless_staged(importer->context, &followee);
    return STAGING_ADD(&importer->staging, numbers, names, error);
}

/* The file's follows are looked up only if it could matter how many of them are new. */
static bool check_limit(struct importer *importer, const struct user *user, int64_t stored,
                        int64_t count, struct error *error)
{
    int64_t limit = importer->ctl->settings.limits.follows;
    if (count > 0 && count <= limit && stored + count > limit) {
        struct numbers followees = {0};
        bool counted =
            staging_read_followees(&importer->staging, user->number, &followees, error) &&
            import_count_new_follows(importer->ops->store, user->number, &followees, &count, error);
        numbers_fini(&followees);
        if (!counted)
            return false;
    }
    return count == 0 || stored + count <= limit ||
           error_set(
               error, STATUS_FOLLOW_LIMIT,
               "the user \"%s\" would follow more than %jd accounts; raise limits.follows, or "
               "take some of their lines out",
               user->name, (intmax_t)limit);
}

static bool check_user(struct importer *importer, struct lio_pg_row *row,
                       const struct profile *stored, struct error *error)
{
    struct user user = {.number = lio_pg_next_int(row)};
    rows_next_name(row, user.name);
    int64_t count = lio_pg_next_int(row);
    importer->counts.known += count;
    importer->counts.self_follows += lio_pg_next_bool(row);
    return user_check_stored_name(&user, stored->name, error) == NULL &&
           check_limit(importer, &user, stored->following, count, error);
}

static bool check_users(void *context, const PGresult *rows, struct error *error)
{
    struct importer *importer = context;
    struct ops *ops = importer->ops;
    struct profile *stored = mem_new_array(STAGING_PAGE, sizeof *stored);
    struct calls calls;
    calls_init(&calls);
    for (int i = 0; i < PQntuples(rows); i++)
        users_load_profile(ops->store, lio_pg_next_int(&(struct lio_pg_row){rows, i, 0}),
                           &stored[i], join_done, join_add(&calls.join));
    bool valid = calls_wait(ops->loop, &calls, error);
    for (int i = 0; valid && i < PQntuples(rows); i++)
        valid = check_user(importer, &(struct lio_pg_row){rows, i, 0}, &stored[i], error);
    free(stored);
    terminal_progress("checking: %jd follows", (intmax_t)importer->counts.known);
    return valid;
}

static bool check(struct importer *importer, struct error *error)
{
    struct import_counts *counts = &importer->counts;
    terminal_progress("sorting %jd follows", (intmax_t)counts->lines);
    bool valid = staging_list(&importer->staging, STAGED_USERS, 0, check_users, importer, error);
    counts->repeated = counts->lines - counts->ended - counts->self_follows - counts->known;
    return valid;
}

static bool run(struct ctl *ctl, struct error *error)
{
    static const struct import_plan plan = {STAGING_FOLLOWS, stage, check, importer_write};
    int64_t *named = mem_new_array(NAMED_USERS, sizeof *named);
    bool done = importer_run(ctl, &edge_type, &plan, named, error);
    free(named);
    return done;
}

const struct command import_follows_command = {
    .name = "import follows",
    .summary = "add follows from a table or JSON; - is standard input",
    IMPORTER_COMMAND,
    .options = {IMPORTER_OPTIONS},
    .uses = "redis nats limits.follows",
    .run = run,
};
