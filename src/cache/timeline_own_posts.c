/* The posts of one commit are answered in one turn, so one script takes them to their authors. */
#include <stdlib.h>

#include "base/mem.h"
#include "cache/timelines_private.h"

enum {
    OWN_POSTS_MAX = 32,
};

struct own_posts {
    struct lio_task sending;
    struct delivery_plan plan;
    int64_t cap;
    struct {
        done_fn *done;
        void *context;
    } callers[OWN_POSTS_MAX];
};

static void on_delivered(void *context, const struct error *error)
{
    struct own_posts *posts = context;
    for (size_t i = 0; i < posts->plan.count; i++)
        posts->callers[i].done(posts->callers[i].context, error);
    free(posts);
}

void timelines_send_own_posts(void *context)
{
    struct timelines *timelines = context;
    struct own_posts *posts = timelines->own_posts;
    if (posts == NULL)
        return;
    timelines->own_posts = NULL;
    lio_task_cancel(timelines->loop, &posts->sending);
    timelines_deliver(timelines, posts->plan, posts->cap, on_delivered, posts);
}

void timelines_deliver_own(struct timelines *timelines, int64_t author, int64_t post, int64_t cap,
                           done_fn *done, void *context)
{
    struct own_posts *posts = timelines->own_posts;
    if (posts == NULL) {
        posts = timelines->own_posts = mem_new(sizeof *posts);
        posts->plan.deliveries = mem_new_array(OWN_POSTS_MAX, sizeof *posts->plan.deliveries);
        posts->cap = cap;
        lio_defer(timelines->loop, &posts->sending, timelines_send_own_posts, timelines);
    }
    size_t at = posts->plan.count++;
    posts->callers[at].done = done;
    posts->callers[at].context = context;
    posts->plan.deliveries[at] =
        (struct delivery){author, (uint32_t)posts->plan.ids.size, sizeof post};
    buf_add_be64(&posts->plan.ids, post);

    /* On a cluster, one node that is down must not fail the posts of the others. */
    if (posts->plan.count == OWN_POSTS_MAX || timelines->is_cluster || timelines->closing)
        timelines_send_own_posts(timelines);
}
