#include "service/write/change_relation.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "service/write/finish_write.h"
#include "store/data/users.h"

struct operation {
    struct service *service;
    struct relation_change change;
    bool has_server_key;
    struct profile other;
    struct relation_commit commit;
    struct write_finish finish;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

static void on_committed(void *context, const struct error *error)
{
    struct operation *op = context;
    struct error refused;
    bool is_gone_already = op->commit.outcome == WRITE_ERASED && op->change.action == ACTION_END;
    if (error == NULL && !is_gone_already)
        error = relations_refusal(&op->change, op->service->process->settings, op->commit.outcome,
                                  &refused);
    if (error != NULL || op->commit.outcome != WRITE_COMMITTED) {
        end(op, error);
        return;
    }
    crash_point("relation.committed");
    op->finish.work.entry = (struct outbox_entry){
        .kind = OUTBOX_RELATION,
        .id = op->commit.side.version,
        .actor = op->change.actor,
        .other = op->change.other,
        .side = op->commit.side,
    };
    finish_write(op->service, &op->finish, end, op);
}

static void commit(struct operation *op)
{
    relations_commit(op->service->store, &op->change, op->service->process->settings, &op->commit,
                     on_committed, op);
}

static void on_other_loaded(void *context, const struct error *error)
{
    struct operation *op = context;
    struct relation_change *change = &op->change;
    struct error refusal;
    if (change->action == ACTION_END && user_state_is_erased(op->other.account_status.state))
        change->other.name[0] = '\0'; /* a mute or a block of them may be left, but not their id */
    else if (error == NULL)
        error = profile_refuses_writes(&op->other, &change->other, &refusal);
    if (change->kind == RELATION_FOLLOWING && change->action == ACTION_BEGIN &&
        op->other.account_status.is_private && !op->has_server_key)
        change->action = ACTION_KEEP;
    if (error != NULL)
        end(op, error);
    else
        commit(op);
}

static struct operation *operation_new(struct service *service,
                                       const struct relation_change *change, done_fn *done,
                                       void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->change = *change;
    op->done = done;
    op->context = context;
    return op;
}

void change_relation(struct service *service, const struct relation_change *change,
                     bool has_server_key, done_fn *done, void *context)
{
    struct operation *op = operation_new(service, change, done, context);
    op->has_server_key = has_server_key;
    users_load_profile(service->store, change->other.number, &op->other, on_other_loaded, op);
}

void end_mute_if_due(struct service *service, int64_t user, int64_t other, done_fn *done,
                     void *context)
{
    struct relation_change change = {.actor.number = user,
                                     .other.number = other,
                                     .kind = RELATION_MUTING,
                                     .action = ACTION_LAPSE};
    commit(operation_new(service, &change, done, context));
}

void end_all_relations(struct service *service, int64_t user, int64_t other, done_fn *done,
                       void *context)
{
    struct relation_change change = {
        .actor.number = user, .other.number = other, .kind = RELATION_ALL};
    commit(operation_new(service, &change, done, context));
}
