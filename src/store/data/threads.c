#include "store/data/threads.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "store/data/bodies.h"

/* Climbing from a reply to the first post whose thread is known. ------------------------------- */

static step_fn load_parent, take_parent, store_threads;
static step_fn *const climb_steps[] = {load_parent, take_parent, store_threads, NULL};

struct climb {
    struct steps steps;
    struct store *store;
    struct post *reply;
    bool *is_whole;
    int64_t child;
    int64_t next;
    struct post parent;
    struct buf passed;    /* a struct found_links for each reply on the way */
    struct thread thread; /* under the highest post so far */

    /* Imports can make a circle of replies. Brent's method finds it. */
    uint64_t loads;
    int64_t milestone;

    done_fn *done;
    void *context;
};

static void load_parent(void *context)
{
    struct climb *op = context;
    post_fini(&op->parent);
    bodies_load(op->store, op->next, &op->parent, AWAIT(&op->steps));
}

static void take_parent(void *context)
{
    struct climb *op = context;
    const struct post *parent = &op->parent;
    if (parent->id == 0) {
        *op->is_whole = false;
        op->thread.is_cut = true;
        return;
    }
    bool is_circle = parent->id == op->milestone;
    op->loads++;
    if ((op->loads & (op->loads - 1)) == 0)
        op->milestone = parent->id;
    if (content_is_plain_repost(&parent->content) && !is_circle) {
        op->next = parent->content.repost_of;
        steps_jump(&op->steps, load_parent);
        return;
    }
    struct found_links found = {op->child, parent->id,
                                .links.thread.parent_author = parent->author};
    buf_add(&op->passed, &found, sizeof found);
    struct outline outline;
    post_outline(parent, &outline);
    op->thread = thread_under(parent->id, parent->author, &outline);
    op->child = parent->id;
    op->next = parent->content.reply_to;
    if (op->next != 0 && parent->thread.root_author == 0 && !is_circle)
        steps_jump(&op->steps, load_parent);
}

/* Those above the reply are stored too, so that a long thread is climbed only once. */
static void store_threads(void *context)
{
    struct climb *op = context;
    struct found_links *passed = (void *)op->passed.data;
    size_t count = op->passed.size / sizeof *passed;
    for (size_t i = 0; i < count; i++) {
        op->thread.parent_author = passed[i].links.thread.parent_author;
        passed[i].links.thread = op->thread;
        if (i > 0 && *op->is_whole)
            bodies_store_links(op->store, &passed[i], AWAIT(&op->steps));
    }
    if (count > 0) {
        op->reply->content.reply_to = passed[0].reply_to;
        op->reply->thread = passed[0].links.thread;
    }
}

static void end_climb(void *context, const struct error *error)
{
    struct climb *op = context;
    op->done(op->context, error);
    post_fini(&op->parent);
    buf_fini(&op->passed);
    free(op);
}

static void climb(struct store *store, struct post *reply, bool *is_whole, done_fn *done,
                  void *context)
{
    if (reply->content.reply_to == 0 || reply->thread.root_author != 0) {
        done(context, NULL);
        return;
    }
    struct climb *op = mem_new(sizeof *op);
    *op = (struct climb){.store = store,
                         .reply = reply,
                         .child = reply->id,
                         .next = reply->content.reply_to,
                         .done = done,
                         .context = context};
    op->is_whole = is_whole;
    steps_run(&op->steps, climb_steps, end_climb, op);
}

/* All of a post's links. ----------------------------------------------------------------------- */

static step_fn load_original, find_threads, store_links;
static step_fn *const steps[] = {load_original, find_threads, store_links, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    struct post *post;
    struct post original;
    bool is_whole;
    done_fn *done;
    void *context;
};

static void load_original(void *context)
{
    struct operation *op = context;
    if (op->post->content.repost_of != 0)
        bodies_load(op->store, op->post->content.repost_of, &op->original, AWAIT(&op->steps));
}

static void find_threads(void *context)
{
    struct operation *op = context;
    op->is_whole = op->original.id == op->post->content.repost_of;
    climb(op->store, op->post, &op->is_whole, AWAIT(&op->steps));
    climb(op->store, &op->original, &op->is_whole, AWAIT(&op->steps));
}

static void store_links(void *context)
{
    struct operation *op = context;
    struct post *post = op->post;
    struct found_links found = {post->id,
                                post->content.reply_to,
                                {post->thread, op->original.author, op->original.thread},
                                true};
    post->has_stored_links = op->is_whole;
    if (op->is_whole)
        bodies_store_links(op->store, &found, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_fini(&op->original);
    free(op);
}

void threads_find_links(struct store *store, struct post *post, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .post = post, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}
