#include "base/join.h"

#include <stdlib.h>

#include "base/mem.h"

void join_init(struct join *join, done_fn *done, void *context)
{
    *join = (struct join){.done = done, .context = context};
}

struct join *join_new(done_fn *done, void *context)
{
    struct join *join = mem_new(sizeof *join);
    *join = (struct join){.done = done, .context = context, .frees_itself = true};
    return join;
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
    struct join ended = *join; /* `done` may free or reuse the join */
    if (ended.frees_itself)
        free(join);
    ended.done(ended.context, error_if_any(&ended.error));
}
