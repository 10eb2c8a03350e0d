/*
 * A page is first laid out as slots, each with an id and a depth: the replies that the viewer may
 * see, the unseen posts above those, and on a first page the ancestors. Then the slots are
 * rendered, a hundred at a time, and one whose post the filter drops says only that it is
 * unavailable.
 */
#include "threads/read_thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"
#include "service/read/complete_posts.h"
#include "service/read/read_posts.h"
#include "threads/store.h"

enum {
    LISTINGS_MAX = 3 * PAGE_LIMIT_MAX, /* after so many rounds, the page goes out short */
};

static step_fn find_top, start_walk, list_gaps, learn_gaps, filter_replies, keep_replies,
    load_parent, keep_parent, filter_slots, complete_slots, render_slots, add_profiles,
    close_answer;

static step_fn *const steps[] = {
    find_top,       start_walk,     list_gaps,    learn_gaps, /* these two, in rounds */
    filter_replies, keep_replies,                             /* and again if some are unseen */
    load_parent,    keep_parent,                              /* for each slot that has no id yet */
    filter_slots,   complete_slots, render_slots,             /* for each hundred slots */
    add_profiles,   close_answer,   NULL,
};

/* The ancestors have depths below 0, and the post itself has 0. */
struct slot {
    int64_t id; /* 0 stands for the parent of the next slot's post */
    int64_t depth;
};

struct operation {
    struct steps steps;
    struct service *service;
    struct actor actor;
    struct thread_page *page;
    struct post_lookup top;
    int64_t top_id;
    struct visibility_filter filter;
    struct hydration hydration;
    int64_t ids[PAGE_LIMIT_MAX];

    int listings;
    size_t shown;
    size_t taken;
    struct tree_item replies[PAGE_LIMIT_MAX];

    struct buf slot_bytes;
    size_t at; /* the slot that is being worked on */
    bool more_ancestors;
    struct visible_posts posts;
    struct numbers named;
    done_fn *done;
    void *context;
};

static struct slot *slots_of(const struct operation *op)
{
    return (void *)op->slot_bytes.data;
}

static size_t slot_count(const struct operation *op)
{
    return op->slot_bytes.size / sizeof(struct slot);
}

static void add_slot(struct operation *op, int64_t id, int64_t depth)
{
    buf_add(&op->slot_bytes, &(struct slot){id, depth}, sizeof(struct slot));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    post_lookup_fini(&op->top);
    filter_fini(&op->filter);
    hydration_fini(&op->hydration);
    visible_posts_fini(&op->posts);
    buf_fini(&op->slot_bytes);
    numbers_fini(&op->named);
    op->done(op->context, error);
    free(op);
}

void read_thread(struct service *service, const struct actor *actor, struct thread_page *page,
                 done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->actor = *actor;
    op->page = page;
    op->filter.viewer = viewer_of(actor);
    op->filter.hydration.eager = op->hydration.eager = true;
    op->posts.with = page->with;
    op->posts.kinds = service_reaction_kinds(service);
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

static void find_top(void *context)
{
    struct operation *op = context;
    find_post(op->service, &op->actor, &op->page->post, &op->top, AWAIT(&op->steps));
}

/* Laying out the replies. ---------------------------------------------------------------------- */

static void start_walk(void *context)
{
    struct operation *op = context;
    op->top_id = post_lookup_subject(&op->top);
    bool is_reply = op->top.stored->plain || op->top.stored->links->reply_to != 0;
    for (int64_t depth = -ANCESTORS_MAX; op->page->is_first && is_reply && depth < 0; depth++)
        add_slot(op, 0, depth);
    add_slot(op, op->top_id, 0);
    if (op->page->is_first)
        tree_walk_start(&op->page->walk, op->top_id);
    if (op->page->walk.top != op->top_id || (op->top.stored->plain && op->top.visible.post == NULL))
        steps_fail(&op->steps, no_such_post());
}

static void list_gaps(void *context)
{
    struct operation *op = context;
    struct tree_walk *walk = &op->page->walk;
    if (op->listings++ >= LISTINGS_MAX || !tree_walk_ask(walk, op->page->limit - op->shown)) {
        steps_jump(&op->steps, filter_replies);
        return;
    }
    if (steps_fail(&op->steps, requester_check(op->page->requester)))
        return;
    for (struct tree_item *item = walk->items; item < walk->items + walk->count; item++) {
        if (item->wanted > 0 && item->kind == TREE_GAP)
            threads_list_children(op->service->store, item->parent, item->id, item->wanted,
                                  &item->found, AWAIT(&op->steps));
        else if (item->wanted > 0)
            hydrate(op->service, &op->hydration, &item->id, 1, AWAIT(&op->steps));
    }
}

/* 0 for a post that stands under no other. */
static int64_t loaded_parent(const struct operation *op)
{
    const struct rendered_post *post = op->hydration.posts[0];
    return post == NULL || post->links->traits.is_detached ? 0 : post->links->reply_to;
}

/* Only the last item can be a climb. */
static void learn_gaps(void *context)
{
    struct operation *op = context;
    struct tree_walk *walk = &op->page->walk;
    struct tree_item *last = &walk->items[walk->count - 1];
    if (last->kind == TREE_CLIMB && last->wanted > 0 && loaded_parent(op) != 0)
        numbers_add(&last->found, loaded_parent(op));
    tree_walk_learn(walk);
    steps_jump(&op->steps, list_gaps);
}

static void filter_replies(void *context)
{
    struct operation *op = context;
    op->taken = tree_walk_take(&op->page->walk, op->replies, op->page->limit - op->shown);
    for (size_t i = 0; i < op->taken; i++)
        op->ids[i] = op->replies[i].id;
    op->filter.viewer.place = PLACE_THREAD;
    filter_visible(op->service, &op->filter, op->ids, op->taken, AWAIT(&op->steps));
}

static void keep_replies(void *context)
{
    struct operation *op = context;
    struct tree_walk *walk = &op->page->walk;
    for (size_t i = 0; i < op->taken; i++) {
        const struct tree_item *reply = &op->replies[i];
        bool is_shown = filter_decide(&op->filter, i).verdict == VERDICT_SHOWN;
        int64_t unseen = tree_walk_visit(walk, reply->depth, is_shown);
        if (!is_shown)
            continue;
        for (unseen = MIN(unseen, ANCESTORS_MAX); unseen > 0; unseen--)
            add_slot(op, 0, reply->depth - unseen);
        add_slot(op, reply->id, reply->depth);
        op->shown++;
    }
    op->at = slot_count(op) - 1;
    if (walk->count > 0 && op->shown < op->page->limit && op->listings < LISTINGS_MAX)
        steps_jump(&op->steps, list_gaps);
    else if (op->top.visible.post == NULL && op->shown == 0 && op->page->is_first &&
             walk->count == 0)
        steps_fail(&op->steps, no_such_post());
}

/* Climbing, from the last slot to the first. --------------------------------------------------- */

static void load_parent(void *context)
{
    struct operation *op = context;
    struct slot *slots = slots_of(op);
    while (op->at > 0 && slots[op->at - 1].id != 0)
        op->at--;
    if (op->at > 0) {
        if (!steps_fail(&op->steps, requester_check(op->page->requester)))
            hydrate(op->service, &op->hydration, &slots[op->at].id, 1, AWAIT(&op->steps));
        return;
    }
    op->more_ancestors = slots[0].depth < 0;
    steps_jump(&op->steps, filter_slots);
}

/* Only the chain of ancestors can end, unless the thread has changed under the walk. */
static void keep_parent(void *context)
{
    struct operation *op = context;
    struct slot *slots = slots_of(op);
    int64_t parent = loaded_parent(op);
    if (slots[op->at].depth <= 0 && (parent == 0 || parent == op->top_id))
        return;
    slots[op->at - 1].id = parent != 0 ? parent : ID_MISSING_POST;
    steps_jump(&op->steps, load_parent);
}

/* Rendering. ----------------------------------------------------------------------------------- */

/* The post itself is asked for, so mutes do not hide it. It therefore comes alone. */
static void filter_slots(void *context)
{
    struct operation *op = context;
    const struct slot *slots = slots_of(op) + op->at;
    size_t most = MIN(slot_count(op) - op->at, PAGE_LIMIT_MAX);
    op->taken = 0;
    do
        op->ids[op->taken] = slots[op->taken].id;
    while (slots[op->taken++].depth != 0 && op->taken < most && slots[op->taken].depth != 0);
    op->filter.viewer.place = slots->depth == 0 ? PLACE_ALONE : PLACE_THREAD;
    filter_visible(op->service, &op->filter, op->ids, op->taken, AWAIT(&op->steps));
}

static void complete_slots(void *context)
{
    struct operation *op = context;
    struct visible_posts *posts = &op->posts;
    for (size_t i = 0; i < op->taken; i++)
        posts->count += filter_take_visible(&op->filter, i, &posts->items[posts->count]);
    embed_in_posts(op->service, &op->filter.viewer, NULL, posts, AWAIT(&op->steps));
}

static void open_slot(struct buf *out, const struct slot *slot)
{
    if (out->size == 0)
        buf_add_string(out, "{\"ancestors\":[");
    if (slot->depth == 0)
        buf_add_string(out, "],\"post\":");
    else if (out->data[out->size - 1] != '[')
        buf_add_string(out, ",");
}

static void render_slots(void *context)
{
    struct operation *op = context;
    struct visible_posts *posts = &op->posts;
    struct buf *out = &op->page->json;
    for (size_t i = 0, visible = 0; i < op->taken; i++) {
        const struct slot *slot = &slots_of(op)[op->at++];
        open_slot(out, slot);
        if (visible < posts->count && posts->items[visible].post->id == slot->id)
            visible_posts_open(posts, visible++, out);
        else
            buf_printf(out, "{\"id\":\"%" PRId64 "\",\"unavailable\":true", slot->id);
        if (slot->depth > 0)
            buf_printf(out, ",\"depth\":%" PRId64, slot->depth);
        buf_add_string(out, slot->depth == 0 ? "},\"posts\":[" : "}");
    }
    for (size_t i = 0; i < posts->named.count; i++)
        numbers_add(&op->named, posts->named.items[i]);
    visible_posts_fini(posts);
    if (op->at < slot_count(op))
        steps_jump(&op->steps, filter_slots);
}

static void add_profiles(void *context)
{
    struct operation *op = context;
    buf_add_string(&op->page->json, "]");
    if (op->page->with & WITH_PROFILES)
        read_profiles(op->service, &op->filter.viewer, &op->named, &op->page->json,
                      AWAIT(&op->steps));
}

static void close_answer(void *context)
{
    struct operation *op = context;
    struct thread_page *page = op->page;
    if (op->more_ancestors)
        buf_add_string(&page->json, ",\"more_ancestors\":true");
    if (page->walk.count == 0) {
        buf_add_string(&page->json, ",\"next\":null}");
        return;
    }
    buf_add_string(&page->json, ",\"next\":\"");
    tree_walk_to_next(&page->walk, &page->json);
    buf_add_string(&page->json, "\"}");
}
