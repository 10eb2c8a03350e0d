#include "base/join.h"

#include <stdlib.h>

#include "base/mem.h"

void join_init(struct join *join, done_fn *done, void *context)
{
    *join = (struct join){.done = done, .context = context};
}

struct lone_join {
    struct join join;
    done_fn *done;
    void *context;
};

static void end_lone_join(void *context, const struct error *error)
{
    struct lone_join *lone = context;
    lone->done(lone->context, error);
    free(lone);
}

struct join *join_new(done_fn *done, void *context)
{
    struct lone_join *lone = mem_new(sizeof *lone);
    *lone = (struct lone_join){.done = done, .context = context};
    join_init(&lone->join, end_lone_join, lone);
    return &lone->join;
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
    ended.done(ended.context, error_if_any(&ended.error));
}
