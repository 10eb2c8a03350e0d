/*
 * Runs an asynchronous operation as a list of named steps with one exit:
 *
 *     static step_fn find_post, commit;
 *     static step_fn *const steps[] = {find_post, commit, NULL};
 *
 *     static void commit(void *context)
 *     {
 *         struct operation *op = context;
 *         likes_commit(op->store, &op->like, &op->outcome, AWAIT(&op->steps));
 *     }
 *
 * A step starts any number of calls, or none. The next step begins once the step has returned and
 * all of its calls have ended, so a call may also end at once. If one has failed, the exit runs in
 * place of the next step. An operation that waits for nothing reaches its exit within steps_run().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

typedef void step_fn(void *context);

/* Part of the operation's own struct. All of it belongs to steps.c. */
struct steps {
    step_fn *const *list;
    step_fn *const *next;
    size_t waiting;
    struct error *tolerated;
    done_fn *exit;
    void *context;
    struct error failure;
};

/* `list` ends with NULL. `exit` runs exactly once, and may free or reuse `steps`. */
void steps_run(struct steps *steps, step_fn *const *list, done_fn *exit, void *context);

/* The last two arguments, `done` and `context`, of a call that the present step waits for. */
#define AWAIT(steps) steps_resume, steps_wait(steps)

/* Its halves, for a step that has a callback of its own in between. */
struct steps *steps_wait(struct steps *steps);
void steps_resume(void *steps, const struct error *error);

/* steps_resume() without an error, in the form that a timer takes. */
void steps_wake(void *steps);

/* Each of these says what follows the present step, which still waits for its calls. */
void steps_jump(struct steps *steps, step_fn *step);
void steps_finish(struct steps *steps);

/* Copies `error` for the exit, and says whether there was one. `error` may be NULL. */
bool steps_fail(struct steps *steps, const struct error *error);

/* For the present step only: a call that fails goes into `failure`, and the steps go on. */
void steps_tolerate(struct steps *steps, struct error *failure);
