#include "service/write/change_user.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "service/context/catch_up.h"

struct user_changing {
    struct service *service;
    struct user_change change;
    struct user_commit commit;
    struct catch_up wait;
    struct profile *profile;
    done_fn *done;
    void *context;
};

static void end(struct user_changing *op, const struct error *error)
{
    *op->profile = op->commit.profile;
    op->done(op->context, error);
    free(op);
}

static void on_caught_up(void *context)
{
    end(context, NULL);
}

static const struct error *refusal(const struct user_changing *op, struct error *error)
{
    bool activates = op->change.sets_state && op->change.state == USER_ACTIVE;
    if (op->commit.outcome == WRITE_ERASED && activates)
        return error_format(error, STATUS_CONFLICT, "state: wait until the user is erased");
    if (op->commit.outcome == WRITE_ERASED && op->change.is_group)
        return error_format(error, STATUS_GONE,
                            "this group was deleted, and its name cannot be used again");
    if (op->commit.outcome == WRITE_PRIVATE)
        return error_format(error, STATUS_CONFLICT,
                            "private: a private group cannot become public");
    return outcome_refusal(op->commit.outcome, &op->change.user, error);
}

static void on_committed(void *context, const struct error *error)
{
    struct user_changing *op = context;
    struct error refused;
    if (error == NULL)
        error = refusal(op, &refused);
    if (error != NULL) {
        end(op, error);
        return;
    }
    bus_send_hint(op->service->sender);
    op->wait = (struct catch_up){
        .synced_us = clock_steady_us(), .pause_ms = 3, .most_ms = VIEW_STALE_US / 1000};
    catch_up(op->service, &op->wait, on_caught_up, op);
}

void change_user(struct service *service, const struct user_change *change, struct profile *profile,
                 done_fn *done, void *context)
{
    struct user_changing *op = mem_new(sizeof *op);
    *op = (struct user_changing){service, *change, .profile = profile, .done = done,
                                 .context = context};
    users_change(service->store, change, &op->commit, on_committed, op);
}
