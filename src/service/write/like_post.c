/* A like is one commit on its user's shard. It has no later steps, and so no outbox row. */
#include "service/write/like_post.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "service/read/read_posts.h"
#include "service/write/prepare_to_count.h"
#include "store/data/reactions.h"

struct liking {
    struct service *service;
    struct like like;
    struct post_lookup found;
    struct join prepared;
    enum write_outcome outcome;
    done_fn *done;
    void *context;
};

static void end(struct liking *op, const struct error *error)
{
    op->done(op->context, error);
    post_lookup_fini(&op->found);
    free(op);
}

static void on_committed(void *context, const struct error *error)
{
    struct liking *op = context;
    struct error refusal;
    crash_point("like.committed");
    metrics_add(METRIC_LIKES, op->outcome == WRITE_COMMITTED);
    if (error == NULL)
        error = outcome_refusal(op->outcome, &op->like.user, &refusal);
    end(op, post_lookup_check_visible(&op->found, error));
}

static void commit(void *context, const struct error *error)
{
    struct liking *op = context;
    if (error != NULL)
        end(op, error);
    else
        reactions_commit_like(op->service->store, &op->like, &op->outcome, on_committed, op);
}

static void on_found(void *context, const struct error *error)
{
    struct liking *op = context;
    if (op->like.wanted)
        error = post_lookup_check_visible(&op->found, error);
    join_init(&op->prepared, commit, op);
    join_add(&op->prepared);
    if (error == NULL && op->like.wanted)
        prepare_to_count(op->service, op->found.stored, &op->prepared);
    join_done(&op->prepared, error);
}

void like_post(struct service *service, const struct user *user, int64_t post, bool wanted,
               done_fn *done, void *context)
{
    struct liking *op = mem_new(sizeof *op);
    op->service = service;
    op->like = (struct like){.user = *user, .post = post, .wanted = wanted};
    op->done = done;
    op->context = context;
    find_post(service, &(struct actor){.user = *user}, &(struct post_name){.id = post}, &op->found,
              on_found, op);
}
