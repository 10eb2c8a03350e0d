/*
 * Each record is a short list of steps, and the records of a page share their statements. A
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
#include "imports/apply.h"
#include "store/admin/import.h"
#include "store/data/entries.h"
#include "store/data/reactions.h"
#include "store/data/record_kind.h"
#include "store/data/user_field.h"
#include "store/data/users.h"
#include "store/log/outbox.h"

struct write {
    struct steps steps;
    struct ctl *ctl;
    struct store *store;
    struct record_tally *tally;
    struct join *batch;
    int64_t serial;
    int64_t line;
    int64_t created_ms;
    struct record record;

    /* Each of the commits starts with its outcome. */
    union {
        enum write_outcome outcome;
        int of_part;
        struct user_commit user_commit;
        struct like_commit like_commit;
        struct relation_commit commit;
        struct entry_commit entry_commit;
    };
    struct like like;
    struct relation_change change;
    struct profile other;
    struct relation_side other_side;
    struct entry_change entry;
    struct user_commit target_commit;
};

static step_fn change_user, save_fields_of_parts, save_for_part, add_deleted_key, commit_like;
static step_fn load_other, commit_relation, mirror, mirror_back, void_timelines, complete;
static step_fn load_target, store_target, commit_entry, void_timeline, complete_entry;

static step_fn *const *const steps_by_type[] = {
    [RECORD_USER] = (step_fn *const[]){change_user, save_fields_of_parts, NULL},
    [RECORD_DELETED_KEY] = (step_fn *const[]){add_deleted_key, NULL},
    [RECORD_OF_PART] = (step_fn *const[]){save_for_part, NULL},
    [RECORD_LIKE] = (step_fn *const[]){commit_like, NULL},
    [RECORD_ENTRY] = (step_fn *const[]){load_target, store_target, commit_entry, void_timeline,
                                        complete_entry, NULL},
    [RECORD_ENTRY_ON_POST] = (step_fn *const[]){commit_entry, NULL},
    [RECORD_RELATION] = (step_fn *const[]){load_other, commit_relation, mirror, mirror_back,
                                           void_timelines, complete, NULL},
};

static void end(void *context, const struct error *error)
{
    struct write *write = context;
    struct error failure = {0};
    error_keep_first(&failure, error);
    if (write->outcome == WRITE_COLLISION)
        user_collision(&failure, write->record.user.name);
    if (write->record.entry.collection != 0 &&
        (write->outcome == WRITE_OVER_LIMIT || write->outcome == WRITE_TOO_MANY_LISTS))
        entries_refusal(&write->entry, write->outcome, &failure);
    else if (write->outcome == WRITE_OVER_LIMIT)
        relations_refusal(&write->change, &write->ctl->settings, write->outcome, &failure);
    if (failure.status != STATUS_OK)
        error_prefix(&failure, "line %jd: ", (intmax_t)write->line);
    write->tally->added += write->outcome == WRITE_COMMITTED;
    write->tally->known += write->outcome == WRITE_NEEDLESS || write->outcome == WRITE_BLOCKED;
    write->tally->erased += write->outcome == WRITE_ERASED;
    record_fini(&write->record);
    join_done(write->batch, error_if_any(&failure));
}

static void change_user(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    struct ruling ruling = {.until_ms = record->entry.until_ms};
    struct user_change change = {
        record->user, record->is_private, record->sets_state, record->state,
        true,         record->is_group,   record->data,       &ruling};
    users_change(write->store, &change, &write->user_commit, AWAIT(&write->steps));
}

static void save_fields_of_parts(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    PARTS_FOREACH_ROW (struct user_field, field, user_fields)
        if (field_get(record->fields, field->name) != NULL)
            field->save(write->store, record->user.number, record->fields, AWAIT(&write->steps));
}

static void save_for_part(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    record->of_part->save(write->store, record->fields, &write->of_part, AWAIT(&write->steps));
}

static void add_deleted_key(void *context)
{
    struct write *write = context;
    const struct post_name *name = &write->record.post;
    import_add_deleted_key(write->store, name->author.number, name->key, &write->outcome,
                           AWAIT(&write->steps));
}

static void commit_like(void *context)
{
    struct write *write = context;
    write->like = (struct like){write->record.user, write->record.post.id, true,
                                .imported_us = write->created_ms * 1000 + write->serial % 1000};
    write->tally->unmatched += write->like.post == 0;
    if (write->like.post == 0)
        importer_note(write->line, "skipped: the liked key names no post");
    else
        reactions_commit_like(write->store, &write->like, &write->like_commit,
                              AWAIT(&write->steps));
}

static void load_other(void *context)
{
    struct write *write = context;
    users_load_profile(write->store, write->record.target.number, &write->other,
                       AWAIT(&write->steps));
}

static void commit_relation(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    struct error collision;
    write->change = (struct relation_change){
        .actor = record->user,
        .other = record->target,
        .kind = record->kind,
        .action = ACTION_BEGIN,
        .since = id_for_import(write->created_ms, write->serial % ID_IMPORT_OFFSETS),
        .until_ms = record->entry.until_ms,
        .other_erased_at = write->other.erased_at,
    };
    if (user_check_stored_name(&record->target, write->other.name, &collision) != NULL)
        steps_fail(&write->steps, &collision);
    else if (user_state_is_erased(write->other.account_status.state))
        write->outcome = WRITE_ERASED;
    else if (record->target.number == record->user.number)
        write->outcome = WRITE_NEEDLESS;
    else
        relations_commit(write->store, &write->change, &write->ctl->settings, &write->commit,
                         AWAIT(&write->steps));
}

static void mirror(void *context)
{
    struct write *write = context;
    if (write->outcome != WRITE_COMMITTED)
        steps_finish(&write->steps);
    else
        relations_mirror(write->store, &write->record.target, write->record.user.number,
                         &write->commit.side, &write->other_side, AWAIT(&write->steps));
}

static void mirror_back(void *context)
{
    struct write *write = context;
    if (write->commit.side.last_block > 0)
        relations_mirror(write->store, &write->record.user, write->record.target.number,
                         &write->other_side, NULL, AWAIT(&write->steps));
}

static void void_timelines(void *context)
{
    struct write *write = context;
    int64_t both[] = {write->record.user.number, write->record.target.number};
    struct numbers users = {.items = both, .count = write->commit.side.last_block > 0 ? 2 : 1};
    import_void_timelines(write->store, ops_timelines(&write->ctl->ops), &users,
                          AWAIT(&write->steps));
}

static void complete(void *context)
{
    struct write *write = context;
    outbox_complete(write->store, write->commit.side.version, AWAIT(&write->steps));
}

static void load_target(void *context)
{
    struct write *write = context;
    users_load_profile(write->store, write->record.entry.target, &write->other,
                       AWAIT(&write->steps));
}

/* An entry has only the number of its user, so their name must be stored with them. */
static void store_target(void *context)
{
    struct write *write = context;
    struct user_change change = {write->record.target, CHOICE_UNCHANGED, .imported = true};
    if (user_state_is_erased(write->other.account_status.state)) {
        write->outcome = WRITE_ERASED;
        steps_finish(&write->steps);
    } else if (change.user.number != 0 && write->other.name[0] == '\0') {
        users_change(write->store, &change, &write->target_commit, AWAIT(&write->steps));
    }
}

static void commit_entry(void *context)
{
    struct write *write = context;
    const struct record *record = &write->record;
    write->entry =
        (struct entry_change){record->user, record->entry, ACTION_BEGIN,
                              id_for_import(write->created_ms, write->serial % ID_IMPORT_OFFSETS)};
    if (record->type == RECORD_ENTRY_ON_POST)
        write->entry.entry.target = record->post.id;
    write->tally->unmatched += write->entry.entry.target == 0;
    if (write->entry.entry.target == 0)
        importer_note(write->line, "skipped: the key names no post");
    else
        entries_commit(write->store, &write->entry, &write->entry_commit, AWAIT(&write->steps));
}

static void void_timeline(void *context)
{
    struct write *write = context;
    struct numbers owner = {.items = &write->record.user.number, .count = 1};
    if (write->entry_commit.outbox_id == 0)
        steps_finish(&write->steps);
    else
        import_void_timelines(write->store, ops_timelines(&write->ctl->ops), &owner,
                              AWAIT(&write->steps));
}

static void complete_entry(void *context)
{
    struct write *write = context;
    outbox_complete(write->store, write->entry_commit.outbox_id, AWAIT(&write->steps));
}

/* Batches. ------------------------------------------------------------------------------------- */

struct pass {
    struct importer *importer;
    struct record_tally *tally;
    struct write *writes;
};

static void take_row(struct pass *pass, struct lio_pg_row *row)
{
    struct importer *importer = pass->importer;
    struct write *write = &pass->writes[row->index];
    *write = (struct write){.ctl = importer->ctl, .store = importer->ctl->ops.store, pass->tally};
    write->serial = lio_pg_next_int(row);
    write->line = lio_pg_next_int(row);
    record_restore(&write->record, lio_pg_next_text(row), importer->ctl->ops.cluster.hash_key);
    int64_t given_ms = write->record.created_ms;
    write->created_ms = given_ms != 0 && given_ms < importer->now_ms ? given_ms : importer->now_ms;
}

/* Only an export, whose rows have types, may name a post that a later import will bring. */
static bool find_liked(struct pass *pass, size_t count, struct error *error)
{
    struct post_name *liked[STAGING_PAGE];
    struct numbers unknown = {0};
    for (size_t i = 0; i < count; i++)
        liked[i] = &pass->writes[i].record.post;
    bool going = links_resolve(pass->importer, liked, count, &unknown, error);
    for (size_t i = 0; going && i < count; i++) {
        if (!numbers_contain(&unknown, liked[i]->id))
            continue;
        if (pass->importer->reader.dialect.type == &any_record)
            importer_note(pass->writes[i].line, "kept, though no post has the liked id yet");
        else
            going = record_refuse_id("post", error) ||
                    error_prefix(error, "line %jd: ", (intmax_t)pass->writes[i].line);
    }
    numbers_fini(&unknown);
    return going;
}

static bool write_page(void *context, const PGresult *rows, struct error *error)
{
    struct pass *pass = context;
    size_t count = (size_t)PQntuples(rows);
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; i < count; i++)
        take_row(pass, &(struct lio_pg_row){rows, (int)i, 0});
    terminal_progress("writing records: line %jd", (intmax_t)pass->writes[0].line);
    if (pass->writes[0].record.type >= RECORD_LIKE && !find_liked(pass, count, error))
        return false;
    for (struct write *write = pass->writes; write < pass->writes + count; write++) {
        write->batch = join_add(&calls.join);
        steps_run(&write->steps, steps_by_type[write->record.type], end, write);
    }
    return calls_wait(pass->importer->ctl->ops.loop, &calls, error);
}

bool record_writes_run(struct importer *importer, int64_t pass, struct record_tally *tally,
                       struct error *error)
{
    struct pass state = {importer, tally, mem_new_array(STAGING_PAGE, sizeof *state.writes)};
    bool written =
        staging_list(&importer->staging, STAGED_RECORDS, pass, write_page, &state, error);
    free(state.writes);
    return written;
}
