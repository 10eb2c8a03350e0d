/*
 * A pass claims some users, and takes each one step further: it deletes some of their posts and
 * ends some of their relations, as ordinary writes, so counts, caches and streams follow by
 * themselves. What is left is the only record of progress, so any worker can go on after a crash.
 *
 * Outbox rows hold names and text. The last step therefore waits until every row that is older
 * than an empty listing has been retired.
 */
#include "service/worker/eraser.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "service/context/catch_up.h"
#include "service/write/change_post.h"
#include "service/write/change_relation.h"
#include "store/data/erasure.h"

enum {
    PASS_INTERVAL_MS = 500,
    USERS_IN_A_PASS = 8,
    STEP_SIZE = 128,
};

struct eraser {
    struct service *service;
    int node;
    struct lio_timer timer;
    struct numbers users;
    bool busy;
    bool stopping;
    bool failing;
};

struct step {
    struct service *service;
    int64_t user;
    struct remains remains;
    struct catch_up wait;
    struct join *pass;
};

static void end_step(void *context, const struct error *error)
{
    struct step *step = context;
    numbers_fini(&step->remains.posts);
    numbers_fini(&step->remains.related_users);
    join_done(step->pass, error);
    free(step);
}

static void on_removed(void *context, const struct error *error)
{
    struct step *step = context;
    crash_point("erasure.step_done");
    if (error != NULL)
        end_step(step, error);
    else
        erasure_end_step(step->service->store, step->user, step->wait.reached, end_step, step);
}

static void on_caught_up(void *context)
{
    on_removed(context, NULL);
}

static void on_listed(void *context, const struct error *error)
{
    struct step *step = context;
    const struct remains *remains = &step->remains;
    if (error != NULL) {
        end_step(step, error);
        return;
    }
    if (remains->posts.count + remains->related_users.count == 0) {
        step->wait = (struct catch_up){.settled = remains->clock, .pause_ms = 50};
        catch_up(step->service, &step->wait, on_caught_up, step);
        return;
    }
    struct join *join = join_new(on_removed, step);
    for (size_t i = 0; i < remains->posts.count; i++)
        delete_stored_post(step->service, step->user, remains->posts.items[i], join_done,
                           join_add(join));
    for (size_t i = 0; i < remains->related_users.count; i++)
        end_all_relations(step->service, step->user, remains->related_users.items[i], join_done,
                          join_add(join));
}

static void begin_pass(void *context);

static void end_pass(void *context, const struct error *error)
{
    struct eraser *eraser = context;
    if (error != NULL && eraser->users.count > 0 && !eraser->failing)
        log_warn("an erasure failed, and will go on later", "cause", error->detail);
    eraser->failing = error != NULL;
    eraser->busy = false;
    bool more_likely = eraser->users.count > 0 && error == NULL;
    lio_timer_start(eraser->service->loop, &eraser->timer, more_likely ? 0 : PASS_INTERVAL_MS,
                    begin_pass, eraser);
}

static void on_claimed(void *context, const struct error *error)
{
    struct eraser *eraser = context;
    if (eraser->users.count == 0) {
        end_pass(eraser, error);
        return;
    }
    struct join *pass = join_new(end_pass, eraser);
    for (size_t i = 0; i < eraser->users.count; i++) {
        struct step *step = mem_new(sizeof *step);
        *step = (struct step){eraser->service, eraser->users.items[i], .pass = join_add(pass)};
        erasure_list_remains(step->service->store, step->user, STEP_SIZE, &step->remains, on_listed,
                             step);
    }
}

static void begin_pass(void *context)
{
    struct eraser *eraser = context;
    if (eraser->stopping)
        return;
    eraser->busy = true;
    eraser->users.count = 0;
    erasure_claim(eraser->service->store, eraser->node, USERS_IN_A_PASS, &eraser->users, on_claimed,
                  eraser);
}

struct eraser *eraser_start(struct service *service, int node)
{
    struct eraser *eraser = mem_new(sizeof *eraser);
    eraser->service = service;
    eraser->node = node;
    begin_pass(eraser);
    return eraser;
}

void eraser_stop(struct eraser *eraser)
{
    struct lio_loop *loop = eraser->service->loop;
    eraser->stopping = true;
    while (eraser->busy)
        lio_loop_turn(loop, 100);
    lio_timer_stop(loop, &eraser->timer);
    numbers_fini(&eraser->users);
    free(eraser);
}
