/* A like is one commit on its user's shard. Nothing follows that, so it has no outbox row. */
#include "service/write/like_post.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "base/steps.h"
#include "service/read/read_posts.h"
#include "service/write/enable_counts.h"
#include "store/data/reactions.h"

static step_fn load_post, check_post, commit, check_outcome;
static step_fn *const steps[] = {load_post, check_post, commit, check_outcome, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct like like;
    struct post_lookup post;
    enum write_outcome outcome;
    done_fn *done;
    void *context;
};

static done_fn end;

void like_post(struct service *service, const struct user *user, int64_t post, bool wanted,
               done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->like = (struct like){.user = *user, .post = post, .wanted = wanted};
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void load_post(void *context)
{
    struct operation *op = context;
    find_post(op->service, &(struct actor){.user = op->like.user},
              &(struct post_name){.id = op->like.post}, &op->post, AWAIT(&op->steps));
}

static void check_post(void *context)
{
    struct operation *op = context;
    if (op->like.wanted && !steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL)))
        enable_counts(op->service, op->post.stored, AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    reactions_commit_like(op->service->store, &op->like, &op->outcome, AWAIT(&op->steps));
}

/* A like of a post that the user cannot see has been taken back, but they still get 404. */
static void check_outcome(void *context)
{
    struct operation *op = context;
    struct error refusal;
    crash_point("like.committed");
    metrics_add(METRIC_LIKES, op->outcome == WRITE_COMMITTED);
    steps_fail(&op->steps, outcome_refusal(op->outcome, &op->like.user, &refusal));
    steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->post);
    free(op);
}
