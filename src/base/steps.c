#include "base/steps.h"

#include <assert.h>

/* A loop, so that steps which need not wait use no stack. */
static void advance(struct steps *steps)
{
    while (steps->failure.status == STATUS_OK && *steps->next != NULL) {
        step_fn *step = *steps->next++;
        steps->tolerated = NULL;
        steps->waiting = 1; /* for the step itself */
        step(steps->context);
        if (--steps->waiting > 0)
            return;
    }
    if (steps->failure.status == STATUS_OK) {
        steps->exit(steps->context, NULL);
        return;
    }
    struct error failure = steps->failure; /* the exit may free the steps */
    steps->exit(steps->context, &failure);
}

void steps_run(struct steps *steps, step_fn *const *list, done_fn *exit, void *context)
{
    steps->list = steps->next = list;
    steps->exit = exit;
    steps->context = context;
    steps->failure.status = STATUS_OK;
    advance(steps);
}

struct steps *steps_wait(struct steps *steps)
{
    steps->waiting++;
    return steps;
}

void steps_resume(void *steps, const struct error *error)
{
    struct steps *run = steps;
    error_keep_first(run->tolerated != NULL ? run->tolerated : &run->failure, error);
    if (--run->waiting == 0)
        advance(run);
}

void steps_wake(void *steps)
{
    steps_resume(steps, NULL);
}

/* NULL finds the end of the list. */
void steps_jump(struct steps *steps, step_fn *step)
{
    for (steps->next = steps->list; *steps->next != step; steps->next++)
        assert(*steps->next != NULL);
}

void steps_finish(struct steps *steps)
{
    steps_jump(steps, NULL);
}

bool steps_fail(struct steps *steps, const struct error *error)
{
    error_keep_first(&steps->failure, error);
    return error != NULL;
}

void steps_tolerate(struct steps *steps, struct error *failure)
{
    steps->tolerated = failure;
}
