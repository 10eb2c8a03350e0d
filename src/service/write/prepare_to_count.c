#include "service/write/prepare_to_count.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/bodies.h"

struct marking {
    struct cache *posts;
    int64_t post;
    struct join *join;
};

static void on_marked(void *context, const struct error *error)
{
    struct marking *marking = context;
    cache_invalidate(marking->posts, marking->post);
    join_done(marking->join, error);
    free(marking);
}

void prepare_to_count(struct service *service, const struct rendered_post *post, struct join *join)
{
    if (post->counted)
        return;
    struct marking *marking = mem_new(sizeof *marking);
    *marking = (struct marking){service->process->posts, post->id, join_add(join)};
    bodies_enable_counts(service->store, post->id, on_marked, marking);
}
