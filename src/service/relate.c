#include "service/relate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "service/crash_point.h"
#include "service/finish_write.h"
#include "store/users.h"

struct limit {
    int64_t most;
    enum status status;
    const char *verb;
};

struct relating {
    struct service *service;
    struct relation_change change;
    struct limit limit;
    struct profile other;
    struct relation_commit commit;
    struct write_finish finish;
    done_fn *done;
    void *context;
};

static struct limit limit_on(enum relation_kind kind, const struct settings *settings)
{
    if (kind == RELATION_MUTING)
        return (struct limit){settings->limits.mutes, STATUS_MUTE_LIMIT, "mute"};
    if (kind == RELATION_BLOCKING)
        return (struct limit){settings->limits.blocks, STATUS_BLOCK_LIMIT, "block"};
    return (struct limit){settings->limits.follows, STATUS_FOLLOW_LIMIT, "follow"};
}

static void end(void *context, const struct error *error)
{
    struct relating *op = context;
    op->done(op->context, error);
    free(op);
}

static const struct error *refusal(const struct relating *op, struct error *error)
{
    switch (op->commit.outcome) {
    case CHANGE_BLOCKED:
        return error_format(error, STATUS_BLOCKED, "there is a block between these users");
    case CHANGE_OVER_LIMIT:
        return error_format(error, op->limit.status, "a user can %s at most %" PRId64 " others",
                            op->limit.verb, op->limit.most);
    case CHANGE_COLLISION:
        return user_collision(error, op->change.actor.name);
    case CHANGE_COMMITTED:
        break;
    }
    return NULL;
}

static void on_committed(void *context, const struct error *error)
{
    struct relating *op = context;
    struct error refused;
    if (error == NULL)
        error = refusal(op, &refused);
    if (error != NULL) {
        end(op, error);
        return;
    }
    crash_point("relation.committed");
    op->finish.steps.entry = (struct outbox_entry){
        .kind = OUTBOX_RELATION,
        .id = op->commit.side.version,
        .actor = op->change.actor,
        .other = op->change.other,
        .side = op->commit.side,
    };
    finish_write(op->service, &op->finish, end, op);
}

static void on_other_loaded(void *context, const struct error *error)
{
    struct relating *op = context;
    struct error collision;
    if (error == NULL)
        error = user_check_stored_name(&op->change.other, op->other.name, &collision);
    if (error != NULL)
        end(op, error);
    else
        relations_commit(op->service->store, &op->change, op->limit.most, &op->commit, on_committed,
                         op);
}

void relate(struct service *service, const struct relation_change *change, done_fn *done,
            void *context)
{
    struct relating *op = mem_new(sizeof *op);
    op->service = service;
    op->change = *change;
    op->limit = limit_on(change->kind, service->process->settings);
    op->done = done;
    op->context = context;
    users_load_profile(service->store, change->other.number, &op->other, on_other_loaded, op);
}
