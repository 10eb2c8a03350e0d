/*
 * Every record takes the same short list of steps, and those of a page share their statements. A
 * relation has an outbox row, so the relay finishes one that an interruption leaves half done.
 */
#include "feedctl/import/record_writes.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/part.h"
#include "base/steps.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "feedctl/import/links.h"
#include "feedctl/import/record.h"
#include "imports/apply.h"
#include "store/admin/import.h"
#include "store/data/entries.h"
#include "store/data/reactions.h"
#include "store/data/record_kind.h"
#include "store/data/user_field.h"
#include "store/data/users.h"
#include "store/log/outbox.h"

static step_fn load_target, check_target, commit, follow_up, mirror_back, void_timelines, complete;
static step_fn *const steps[] = {load_target, check_target,   commit,   follow_up,
                                 mirror_back, void_timelines, complete, NULL};

struct write {
    struct steps steps;
    struct importer *importer;
    struct store *store;
    struct join *page;
    int64_t serial;
    int64_t line;
    struct record record;
    struct profile target;
    struct user_commit target_commit;
    struct relation_change relation;
    struct entry_change entry;

    /* Each of the commits starts with its outcome. */
    union {
        enum write_outcome outcome;
        int of_part;
        struct user_commit user_commit;
        struct like_commit like_commit;
        struct relation_commit relation_commit;
        struct entry_commit entry_commit;
    };
    int64_t outbox_id;
    bool involves_block;
    struct relation_side target_side;
};

static void load_target(void *context)
{
    struct write *write = context;
    if (write->record.entry.target != 0)
        users_load_profile(write->store, write->record.entry.target, &write->target,
                           AWAIT(&write->steps));
}

/* An entry has only the number of its user, so their name must be stored with them. */
static void check_target(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    bool is_relation = record->type == RECORD_RELATION;
    struct user_change naming = {record->target, CHOICE_UNCHANGED, .imported = true};
    struct error collision;
    if (is_relation && user_check_stored_name(&record->target, write->target.name, &collision))
        steps_fail(&write->steps, &collision);
    else if (user_state_is_erased(write->target.account_status.state))
        write->outcome = WRITE_ERASED;
    else if (is_relation && record->target.number == record->user.number)
        write->outcome = WRITE_NEEDLESS;
    else if (!is_relation && record->target.number != 0 && write->target.name[0] == '\0')
        users_change(write->store, &naming, &write->target_commit, AWAIT(&write->steps));
    if (write->outcome != 0)
        steps_finish(&write->steps);
}

static void commit(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    int64_t now_ms = write->importer->now_ms;
    int64_t at_ms =
        record->created_ms != 0 && record->created_ms < now_ms ? record->created_ms : now_ms;
    int64_t since = record->type != RECORD_OF_PART
                        ? id_for_import(at_ms, write->serial % ID_IMPORT_OFFSETS)
                        : 0;
    if (record->pass == PASS_ON_POSTS && record->post.id == 0) {
        write->importer->counts.unmatched++;
        importer_note(write->line, record->type == RECORD_LIKE
                                       ? "skipped: the liked key names no post"
                                       : "skipped: the key names no post");
    } else if (record->type == RECORD_USER) {
        struct ruling ruling = {.until_ms = record->entry.until_ms};
        struct user_change change = {
            record->user, record->is_private, record->sets_state, record->state,
            true,         record->is_group,   record->data,       &ruling};
        users_change(write->store, &change, &write->user_commit, AWAIT(&write->steps));
    } else if (record->type == RECORD_DELETED_KEY) {
        import_add_deleted_key(write->store, record->post.author.number, record->post.key,
                               &write->outcome, AWAIT(&write->steps));
    } else if (record->type == RECORD_RELATION) {
        write->relation = (struct relation_change){
            record->user,           record->target, record->kind,           ACTION_BEGIN,
            record->entry.until_ms, since,          write->target.erased_at};
        relations_commit(write->store, &write->relation, &write->importer->ctl->settings,
                         &write->relation_commit, AWAIT(&write->steps));
    } else if (record->type == RECORD_ENTRY) {
        write->entry = (struct entry_change){record->user, record->entry, ACTION_BEGIN, since};
        if (record->pass == PASS_ON_POSTS)
            write->entry.entry.target = record->post.id;
        entries_commit(write->store, &write->entry, &write->entry_commit, AWAIT(&write->steps));
    } else if (record->type == RECORD_LIKE) {
        struct like like = {record->user, record->post.id, true,
                            at_ms * 1000 + write->serial % 1000};
        reactions_commit_like(write->store, &like, &write->like_commit, AWAIT(&write->steps));
    } else {
        record->of_part->save(write->store, record->fields, &write->of_part, AWAIT(&write->steps));
    }
}

/* The steps after this one are only for a record that has left an outbox row. */
static void follow_up(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    const struct relation_side *side = &write->relation_commit.side;
    if (record->type == RECORD_USER) {
        PARTS_FOREACH_ROW (struct user_field, field, user_fields)
            if (field_get(record->fields, field->name) != NULL)
                field->save(write->store, record->user.number, record->fields,
                            AWAIT(&write->steps));
    } else if (record->type == RECORD_RELATION && write->outcome == WRITE_COMMITTED) {
        write->outbox_id = side->version;
        write->involves_block = side->last_block > 0;
        relations_mirror(write->store, &record->target, record->user.number, side,
                         &write->target_side, AWAIT(&write->steps));
    } else if (record->type == RECORD_ENTRY) {
        write->outbox_id = write->entry_commit.outbox_id;
    }
    if (write->outbox_id == 0)
        steps_finish(&write->steps);
}

static void mirror_back(void *context)
{
    struct write *write = context;
    if (write->involves_block)
        relations_mirror(write->store, &write->record.user, write->record.target.number,
                         &write->target_side, NULL, AWAIT(&write->steps));
}

static void void_timelines(void *context)
{
    struct write *write = context;
    int64_t both[] = {write->record.user.number, write->record.target.number};
    struct numbers users = {.items = both, .count = write->involves_block ? 2 : 1};
    import_void_timelines(write->store, ops_timelines(write->importer->ops), &users,
                          AWAIT(&write->steps));
}

static void complete(void *context)
{
    struct write *write = context;
    outbox_complete(write->store, write->outbox_id, AWAIT(&write->steps));
}

static void end(void *context, const struct error *error)
{
    struct write *write = context;
    struct importer *importer = write->importer;
    enum write_outcome outcome = write->outcome;
    struct error failure = {0};
    error_keep_first(&failure, error);
    if (outcome == WRITE_COLLISION)
        user_collision(&failure, write->record.user.name);
    if (write->record.type == RECORD_ENTRY &&
        (outcome == WRITE_OVER_LIMIT || outcome == WRITE_TOO_MANY_LISTS))
        entries_refusal(&write->entry, outcome, &failure);
    else if (outcome == WRITE_OVER_LIMIT)
        relations_refusal(&write->relation, &importer->ctl->settings, outcome, &failure);
    if (failure.status != STATUS_OK)
        error_prefix(&failure, "line %jd: ", (intmax_t)write->line);
    if (importer->reader.dialect.type != &post_type) { /* whose deleted keys count as `ended` */
        importer->counts.added += outcome == WRITE_COMMITTED;
        importer->counts.known += outcome == WRITE_NEEDLESS || outcome == WRITE_BLOCKED;
        importer->counts.deleted += outcome == WRITE_ERASED;
    }
    join_done(write->page, error_if_any(&failure));
}

/* Pages. --------------------------------------------------------------------------------------- */

/* Only an export, whose rows have types, may name a post that a later import will bring. */
static bool find_posts(struct importer *importer, struct write *writes, size_t count,
                       struct error *error)
{
    struct post_name *names[STAGING_PAGE];
    struct numbers unknown = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = &writes[i].record.post;
    bool going = links_resolve(importer, names, count, &unknown, error);
    for (size_t i = 0; going && i < count; i++) {
        if (!numbers_contain(&unknown, writes[i].record.post.id))
            continue;
        if (importer->reader.dialect.type == &any_record)
            importer_note(writes[i].line, "kept, though no post has the liked id yet");
        else
            going = record_refuse_id("post", error) ||
                    error_prefix(error, "line %jd: ", (intmax_t)writes[i].line);
    }
    numbers_fini(&unknown);
    return going;
}

static bool write_page(void *context, const PGresult *rows, struct error *error)
{
    struct importer *importer = context;
    size_t count = (size_t)PQntuples(rows);
    struct write *writes = mem_new_array(count, sizeof *writes);
    for (size_t i = 0; i < count; i++) {
        struct lio_pg_row row = {rows, (int)i, 0};
        writes[i] = (struct write){
            .importer = importer, importer->ops->store, .serial = lio_pg_next_int(&row)};
        writes[i].line = lio_pg_next_int(&row);
        record_restore(&writes[i].record, lio_pg_next_text(&row), importer->ops->cluster.hash_key);
    }
    terminal_progress("writing records: line %jd", (intmax_t)writes[0].line);
    bool going =
        writes[0].record.pass != PASS_ON_POSTS || find_posts(importer, writes, count, error);
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; going && i < count; i++) {
        writes[i].page = join_add(&calls.join);
        steps_run(&writes[i].steps, steps, end, &writes[i]);
    }
    going = going && calls_wait(importer->ops->loop, &calls, error);
    for (size_t i = 0; i < count; i++)
        record_fini(&writes[i].record);
    free(writes);
    return going;
}

bool record_writes_run(struct importer *importer, struct error *error)
{
    bool going = true;
    for (int pass = 0; going && pass < PASS_OF_PARTS + RECORD_KIND_PASSES; pass++)
        going = pass == PASS_POSTS ? importer_write(importer, error)
                                   : staging_list(&importer->staging, STAGED_RECORDS, pass,
                                                  write_page, importer, error);
    return going;
}
