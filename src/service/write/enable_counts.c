#include "service/write/enable_counts.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/bodies.h"

struct operation {
    struct cache *posts;
    int64_t post;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    cache_invalidate(op->posts, op->post);
    op->done(op->context, error);
    free(op);
}

void enable_counts(struct service *service, const struct rendered_post *post, done_fn *done,
                   void *context)
{
    if (post->counted) {
        done(context, NULL);
        return;
    }
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){service->process->posts, post->id, done, context};
    bodies_enable_counts(service->store, post->id, end, op);
}
