/* A like is one commit on its user's shard. The change log is enough to bring it to every
 * cache, so it has no outbox row. */
#include "service/write/like_post.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "base/steps.h"
#include "service/read/read_posts.h"
#include "service/write/announce.h"
#include "store/data/reactions.h"

static step_fn load_post, commit, announce, check_visible;
static step_fn *const steps[] = {load_post, commit, announce, check_visible, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct like like;
    struct post_name name;
    struct post_lookup post;
    struct like_commit commit;
    done_fn *done;
    void *context;
};

static done_fn end;

void like_post(struct service *service, const struct user *user, const struct post_name *post,
               bool wanted, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->like = (struct like){.user = *user, .wanted = wanted};
    op->name = *post;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void load_post(void *context)
{
    struct operation *op = context;
    find_post(op->service, &(struct actor){.user = op->like.user}, &op->name, &op->post,
              AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    op->like.post = post_lookup_subject(&op->post);
    if (!op->like.wanted || !steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL)))
        reactions_commit_like(op->service->store, &op->like, &op->commit, AWAIT(&op->steps));
}

/* A repeat does not learn the like's version, and the first request may not have come this far. */
static void announce(void *context)
{
    struct operation *op = context;
    struct error refusal;
    crash_point("like.committed");
    if (op->commit.outcome == WRITE_ERASED && !op->like.wanted) {
        steps_finish(&op->steps); /* the erasure takes it back */
        return;
    }
    if (steps_fail(&op->steps, outcome_refusal(op->commit.outcome, &op->like.user, &refusal)))
        return;
    metrics_add(METRIC_LIKES, 1);
    struct reader_change change = {op->commit.version != 0 ? op->like.post : READER_RELOAD,
                                   op->commit.version};
    announce_change(op->service, op->like.user.number, change, AWAIT(&op->steps));
}

/* A like of a post that the user cannot see has been taken back, but they still get 404. */
static void check_visible(void *context)
{
    struct operation *op = context;
    steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->post);
    free(op);
}
