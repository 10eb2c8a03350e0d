/*
 * A pass claims some users, and takes each one round further: every part's tasks run, and then some
 * of the user's rows are deleted. The round that finds nothing left ends the erasure.
 */
#include "service/worker/eraser.h"

#include <assert.h>
#include <stdlib.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/part.h"
#include "base/steps.h"
#include "store/data/erasure.h"

enum {
    PASS_INTERVAL_MS = 500,
    USERS_IN_A_PASS = 8,
    TASKS_MAX = 32,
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

/* One user's round. ---------------------------------------------------------------------------- */

static step_fn run_tasks, delete_rows;
static step_fn *const steps[] = {run_tasks, delete_rows, NULL};

struct round {
    struct steps steps;
    struct service *service;
    int64_t user;
    size_t task_count;
    bool unfinished[TASKS_MAX];
    struct join *pass;
};

static void run_tasks(void *context)
{
    struct round *round = context;
    PARTS_FOREACH_ROW (struct erasure_task, task, erasures) {
        assert(round->task_count < TASKS_MAX);
        task->run(round->service, round->user, &round->unfinished[round->task_count++],
                  AWAIT(&round->steps));
    }
}

static void delete_rows(void *context)
{
    struct round *round = context;
    crash_point("erasure.step_done");
    bool finished = true;
    for (size_t i = 0; i < round->task_count; i++)
        finished &= !round->unfinished[i];
    erasure_end_step(round->service->store, round->user, finished, AWAIT(&round->steps));
}

static void end_round(void *context, const struct error *error)
{
    struct round *round = context;
    join_done(round->pass, error);
    free(round);
}

/* Passes. -------------------------------------------------------------------------------------- */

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
    struct join *pass = join_add(join_new(end_pass, eraser));
    for (size_t i = 0; i < eraser->users.count; i++) {
        struct round *round = mem_new(sizeof *round);
        *round = (struct round){
            .service = eraser->service, .user = eraser->users.items[i], .pass = join_add(pass)};
        steps_run(&round->steps, steps, end_round, round);
    }
    join_done(pass, NULL);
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
