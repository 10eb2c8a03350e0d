/*
 * Each record is a short chain of calls, and the chains of a batch share their statements. A
 * relation has an outbox row, so the relay finishes one that an interruption leaves half done.
 */
#include "feedctl/import/record_writes.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/part.h"
#include "feed/id.h"
#include "feedctl/import/post_batch.h"
#include "store/data/reactions.h"
#include "store/data/user_field.h"
#include "store/data/users.h"
#include "store/log/outbox.h"

enum {
    BATCH_SIZE = 1000
};

struct write {
    struct ctl *ctl;
    int64_t line;
    int64_t created_ms;
    struct record_line record;
    struct record_tally *tally;
    struct join *batch;

    enum write_outcome outcome;
    struct user user;
    struct user_commit user_commit;
    struct like like;
    struct like_commit like_commit;
    struct relation_change change;
    struct profile other;
    struct relation_commit commit;
    struct relation_side other_side;
    struct relation_side own_side;
};

static void end(void *context, const struct error *error)
{
    struct write *write = context;
    struct error refusal;
    struct error placed;
    if (error == NULL && write->outcome == WRITE_COLLISION)
        error = user_collision(&refusal, write->user.name);
    if (error != NULL)
        error = error_format(&placed, error->status, "line %jd: %.300s", (intmax_t)write->line,
                             error->detail);
    write->tally->added += write->outcome == WRITE_COMMITTED;
    write->tally->known += write->outcome == WRITE_NEEDLESS || write->outcome == WRITE_BLOCKED;
    write->tally->erased += write->outcome == WRITE_ERASED;
    record_line_fini(&write->record);
    join_done(write->batch, error);
}

/* Users. --------------------------------------------------------------------------------------- */

static void on_user_changed(void *context, const struct error *error)
{
    struct write *write = context;
    write->outcome = write->user_commit.outcome;
    struct join *join = join_add(join_new(end, write));
    PARTS_FOREACH_ROW (struct user_field, field, user_fields)
        if (error == NULL && field_get(write->record.object, field->name) != NULL)
            field->save(write->ctl->ops.store, write->user.number, write->record.object, join_done,
                        join_add(join));
    join_done(join, error);
}

static void write_user(struct write *write)
{
    const struct record_line *record = &write->record;
    struct user_change change = {write->user, record->is_private, record->sets_state, record->state,
                                 .imported = true};
    users_change(write->ctl->ops.store, &change, &write->user_commit, on_user_changed, write);
}

/* Deleted keys. -------------------------------------------------------------------------------- */

static void write_deleted_key(struct write *write)
{
    const struct post_ref *ref = &write->record.target_post;
    import_add_deleted_key(write->ctl->ops.store, ops_user(&write->ctl->ops, ref->author).number,
                           ref->key, &write->outcome, end, write);
}

/* Likes. --------------------------------------------------------------------------------------- */

static void on_liked(void *context, const struct error *error)
{
    struct write *write = context;
    write->outcome = write->like_commit.outcome;
    end(write, error);
}

static void on_liked_post_found(void *context, const struct error *error)
{
    struct write *write = context;
    if (error == NULL && write->like.post != 0) {
        reactions_commit_like(write->ctl->ops.store, &write->like, &write->like_commit, on_liked,
                              write);
        return;
    }
    write->tally->unmatched++;
    if (error == NULL)
        importer_note(write->line, "skipped: the liked key names no post");
    end(write, error);
}

static void write_like(struct write *write)
{
    write->like = (struct like){.user = write->user,
                                .wanted = true,
                                .imported_us = write->created_ms * 1000 + write->line % 1000};
    struct join *join = join_add(join_new(on_liked_post_found, write));
    post_ref_resolve(write->ctl, &write->record.target_post, &write->like.post, join);
    join_done(join, NULL);
}

/* Relations. ----------------------------------------------------------------------------------- */

static void on_mirrored_back(void *context, const struct error *error)
{
    struct write *write = context;
    if (error != NULL)
        end(write, error);
    else
        outbox_complete(write->ctl->ops.store, write->commit.side.version, end, write);
}

static void on_mirrored(void *context, const struct error *error)
{
    struct write *write = context;
    if (error != NULL || write->commit.side.last_block == 0)
        on_mirrored_back(write, error);
    else
        relations_mirror(write->ctl->ops.store, &write->user, write->change.other.number,
                         &write->other_side, &write->own_side, on_mirrored_back, write);
}

static void on_relation_committed(void *context, const struct error *error)
{
    struct write *write = context;
    struct error refusal;
    write->outcome = write->commit.outcome;
    if (write->outcome == WRITE_OVER_LIMIT)
        error = relations_refusal(&write->change, &write->ctl->settings, write->outcome, &refusal);
    if (write->outcome != WRITE_COMMITTED)
        end(write, error);
    else
        relations_mirror(write->ctl->ops.store, &write->change.other, write->user.number,
                         &write->commit.side, &write->other_side, on_mirrored, write);
}

static void on_other_loaded(void *context, const struct error *error)
{
    struct write *write = context;
    struct error collision;
    if (error == NULL)
        error = user_check_stored_name(&write->change.other, write->other.name, &collision);
    if (user_state_is_erased(write->other.account_status.state))
        write->outcome = WRITE_ERASED;
    else if (write->change.other.number == write->user.number)
        write->outcome = WRITE_NEEDLESS;
    write->change.other_erased_at = write->other.erased_at;
    if (error != NULL || write->outcome != 0)
        end(write, error);
    else
        relations_commit(write->ctl->ops.store, &write->change, &write->ctl->settings,
                         &write->commit, on_relation_committed, write);
}

static void write_relation(struct write *write)
{
    write->change = (struct relation_change){
        .actor = write->user,
        .other = ops_user(&write->ctl->ops, write->record.target),
        .kind = write->record.kind,
        .action = ACTION_BEGIN,
        .since = id_for_import(write->created_ms, write->line % ID_IMPORT_OFFSETS),
    };
    users_load_profile(write->ctl->ops.store, write->change.other.number, &write->other,
                       on_other_loaded, write);
}

/* Batches. ------------------------------------------------------------------------------------- */

static bool start(struct importer *importer, struct line_spool *lines, struct write *write,
                  struct error *error)
{
    static void (*const writers[])(struct write * write) = {
        [RECORD_USER] = write_user,
        [RECORD_DELETED_KEY] = write_deleted_key,
        [RECORD_RELATION] = write_relation,
        [RECORD_LIKE] = write_like,
    };
    struct line line;
    if (!line_spool_take(lines, &line, &(int64_t){0}, error) ||
        !record_line_parse(&write->record, &line, error))
        return false;
    int64_t given_ms = write->record.created_ms;
    write->line = line.number;
    write->created_ms = given_ms != 0 && given_ms < importer->now_ms ? given_ms : importer->now_ms;
    write->user = ops_user(&importer->ctl->ops, write->record.user);
    join_add(write->batch);
    writers[write->record.type](write);
    return true;
}

bool record_writes_run(struct importer *importer, struct line_spool *lines,
                       struct record_tally *tally, struct error *error)
{
    struct write *writes = mem_new_array(BATCH_SIZE, sizeof *writes);
    bool going = true;
    while (going && line_spool_has_more(lines)) {
        struct calls calls;
        calls_init(&calls);
        going = importer_check_signals(error);
        for (size_t i = 0; going && i < BATCH_SIZE && line_spool_has_more(lines); i++) {
            writes[i] = (struct write){.ctl = importer->ctl, .tally = tally, .batch = &calls.join};
            going = start(importer, lines, &writes[i], error);
        }
        going = calls_wait(importer->ctl->ops.loop, &calls, error) && going;
        importer_show_progress("records", lines);
    }
    free(writes);
    return going;
}
