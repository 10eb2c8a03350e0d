/*
 * Parents and previewed replies go through the filter as any post does. A round of previews tries
 * one more reply for each post that still lacks some, so it loads no more than a page does.
 */
#include "service/read/complete_posts.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "service/read/previews.h"

static step_fn load_parents, keep_parents, load_replies, keep_replies, load_reactions, embed;
static step_fn *const steps[] = {
    load_parents,   keep_parents, load_replies, keep_replies, /* these two, in rounds */
    load_reactions, embed,        NULL,
};

/* At most one for each post of the list. */
struct embedded {
    struct visible_posts posts;
    uint8_t ordinals[PAGE_LIMIT_MAX]; /* for each post of the list; 0 for none */
};

struct operation {
    struct steps steps;
    struct service *service;
    struct viewer viewer;
    struct own_state *own;
    struct visible_posts *list;
    struct visibility_filter filter;
    size_t tried_count;
    int64_t tried[PAGE_LIMIT_MAX];
    uint8_t tried_for[PAGE_LIMIT_MAX];
    size_t round;
    struct previews previews;
    struct embedded parents;
    struct embedded replies[PREVIEW_REPLIES];
    struct people likers;
    done_fn *done;
    void *context;
};

static void try_post(struct operation *op, size_t index, int64_t id)
{
    op->tried_for[op->tried_count] = (uint8_t)index;
    op->tried[op->tried_count++] = id;
}

static void load_tried(struct operation *op, enum place place)
{
    op->filter.viewer = op->viewer;
    op->filter.viewer.place = place;
    op->filter.hydration.eager = true;
    filter_visible(op->service, &op->filter, op->tried, op->tried_count, AWAIT(&op->steps));
}

static void keep_if_visible(struct operation *op, size_t tried, struct embedded *embedded)
{
    struct visible_posts *posts = &embedded->posts;
    if (filter_take_visible(&op->filter, tried, &posts->items[posts->count]))
        embedded->ordinals[op->tried_for[tried]] = (uint8_t)++posts->count;
}

static void load_parents(void *context)
{
    struct operation *op = context;
    const struct visible_posts *list = op->list;
    for (size_t i = 0; i < list->count; i++) {
        const struct rendered_post *post = visible_post_subject(&list->items[i]);
        const struct outline *links = post->links;
        if ((list->with & WITH_PARENT) && links->reply_to != 0 && !links->traits.is_detached)
            try_post(op, i, links->reply_to);
        previews_add(&op->previews, post->id);
    }
    load_tried(op, op->viewer.place == PLACE_ALONE ? PLACE_ALONE : PLACE_EMBEDDED);
    if (list->with & WITH_PREVIEWS)
        previews_load(op->service, &op->previews, AWAIT(&op->steps));
}

static void keep_parents(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->tried_count; i++)
        keep_if_visible(op, i, &op->parents);
}

static void load_replies(void *context)
{
    struct operation *op = context;
    op->tried_count = 0;
    for (size_t i = 0; i < op->previews.lookup.count; i++) {
        const struct preview *preview = op->previews.items[i];
        if (op->round < preview->reply_count && op->replies[PREVIEW_REPLIES - 1].ordinals[i] == 0)
            try_post(op, i, preview->replies[op->round]);
    }
    op->round++;
    if (op->tried_count > 0)
        load_tried(op, PLACE_THREAD);
    else
        steps_jump(&op->steps, load_reactions);
}

static void keep_replies(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->tried_count; i++) {
        const struct rendered_post *reply = filter_stored_post(&op->filter, i);
        struct embedded *vacant = op->replies;
        while (vacant->ordinals[op->tried_for[i]] != 0)
            vacant++;
        if (reply != NULL && !reply->links->traits.is_detached)
            keep_if_visible(op, i, vacant);
    }
    steps_jump(&op->steps, load_replies);
}

static void load_own(struct operation *op, struct visible_posts *posts)
{
    posts->with = op->list->with;
    posts->kinds = op->list->kinds;
    visible_posts_load_reactions(op->service, posts, op->viewer.user, op->own, AWAIT(&op->steps));
}

static void load_reactions(void *context)
{
    struct operation *op = context;
    load_own(op, op->list);
    load_own(op, &op->parents.posts);
    for (size_t i = 0; i < PREVIEW_REPLIES; i++)
        load_own(op, &op->replies[i].posts);
    for (size_t i = 0; i < op->previews.lookup.count; i++) {
        const struct preview *preview = op->previews.items[i];
        for (size_t n = 0; n < preview->liker_count; n++)
            numbers_add(&op->likers.numbers, preview->likers[n]);
    }
    people_load(op->service, &op->likers, &op->viewer, &op->steps);
}

static void name_users_of(const struct rendered_post *post, struct numbers *named)
{
    if (post == NULL)
        return;
    numbers_add(named, post->author);
    for (size_t i = 0; i < post->links->traits.mention_count; i++)
        numbers_add(named, traits_mentions(&post->links->traits)[i]);
}

static void name_users(const struct visible_posts *posts, struct visible_posts *list)
{
    for (size_t i = 0; (list->with & WITH_PROFILES) && i < posts->count; i++) {
        name_users_of(posts->items[i].post, &list->named);
        name_users_of(posts->items[i].original, &list->named);
    }
}

static void add_embedded(struct buf *out, const char *before, const struct embedded *embedded,
                         size_t index)
{
    if (embedded->ordinals[index] == 0)
        return;
    buf_add_string(out, before);
    visible_posts_open(&embedded->posts, embedded->ordinals[index] - 1U, out);
    buf_add(out, "}", 1);
}

static void add_likers(struct operation *op, const struct preview *preview, struct buf *out)
{
    for (size_t i = 0, shown = 0; i < preview->liker_count && shown < PREVIEW_LIKERS; i++) {
        int64_t liker = preview->likers[i];
        const struct cached_account *account = people_account(&op->likers, liker);
        struct access access = {0};
        people_relation(&op->likers, liker, &access.relation);
        if (account->status.state != USER_ACTIVE || !may_see_profile(&access))
            continue;
        buf_add_string(out, shown++ > 0 ? "," : "");
        text_render(account->name, out);
        numbers_add(&op->list->named, liker);
    }
}

static void embed(void *context)
{
    struct operation *op = context;
    struct visible_posts *list = op->list;
    list->embeds = mem_new_array(list->count, sizeof *list->embeds);
    for (size_t i = 0; i < list->count; i++) {
        struct buf *out = &list->embeds[i];
        add_embedded(out, ",\"parent\":", &op->parents, i);
        if (!(list->with & WITH_PREVIEWS))
            continue;
        buf_add_string(out, ",\"previews\":{\"replies\":[");
        for (size_t n = 0; n < PREVIEW_REPLIES; n++)
            add_embedded(out, n > 0 ? "," : "", &op->replies[n], i);
        buf_add_string(out, "],\"likers\":[");
        add_likers(op, op->previews.items[i], out);
        buf_add_string(out, "]}");
    }
    name_users(&op->parents.posts, list);
    for (size_t n = 0; n < PREVIEW_REPLIES; n++)
        name_users(&op->replies[n].posts, list);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    filter_fini(&op->filter);
    previews_fini(&op->previews);
    people_fini(&op->likers);
    visible_posts_fini(&op->parents.posts);
    for (size_t i = 0; i < PREVIEW_REPLIES; i++)
        visible_posts_fini(&op->replies[i].posts);
    op->done(op->context, error);
    free(op);
}

void embed_in_posts(struct service *service, const struct viewer *viewer, struct own_state *own,
                    struct visible_posts *list, done_fn *done, void *context)
{
    /* Without a timeline, nothing proves a copy of the viewer's state fresh. */
    static struct own_state no_state;
    own = own != NULL ? own : &no_state;
    name_users(list, list);
    if (!(list->with & (WITH_PARENT | WITH_PREVIEWS)) || list->count == 0) {
        visible_posts_load_reactions(service, list, viewer->user, own, done, context);
        return;
    }
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->viewer = *viewer;
    op->own = own;
    op->list = list;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

struct completion {
    struct service *service;
    struct viewer viewer;
    struct visible_posts *list;
    done_fn *done;
    void *context;
};

static void add_profiles(void *context, const struct error *error)
{
    struct completion op = *(struct completion *)context;
    free(context);
    if (error != NULL)
        op.done(op.context, error);
    else
        read_profiles(op.service, &op.viewer, &op.list->named, &op.list->profiles, op.done,
                      op.context);
}

void complete_posts(struct service *service, const struct viewer *viewer, struct own_state *own,
                    struct visible_posts *list, done_fn *done, void *context)
{
    if (list->with & WITH_PROFILES) {
        struct completion *op = mem_new(sizeof *op);
        *op = (struct completion){service, *viewer, list, done, context};
        embed_in_posts(service, viewer, own, list, add_profiles, op);
    } else {
        embed_in_posts(service, viewer, own, list, done, context);
    }
}
