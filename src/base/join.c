#include "base/join.h"

void join_init(struct join *join, done_fn *done, void *context)
{
    *join = (struct join){.done = done, .context = context};
}

void *join_add(struct join *join)
{
    join->waiting++;
    return join;
}

void join_done(void *context, const struct error *error)
{
    struct join *join = context;
    error_keep_first(&join->error, error);
    if (--join->waiting > 0)
        return;
    struct error first = join->error; /* `done` may free or reuse the join */
    join->done(join->context, error_if_any(&first));
}
