#include "service/read/read_posts.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/read/complete_posts.h"
#include "store/data/posts.h"

const struct error *no_such_post(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such post"};
    return &error;
}

static void end_lookup(void *context, const struct error *error)
{
    struct post_lookup *lookup = context;
    if (error == NULL && lookup->id != 0) {
        lookup->stored = cached_hold(lookup->filter.hydration.posts[0]);
        filter_take_visible(&lookup->filter, 0, &lookup->visible);
    }
    filter_fini(&lookup->filter);
    lookup->done(lookup->context, error == NULL && lookup->stored == NULL ? no_such_post() : error);
}

static void on_key_found(void *context, const struct error *error)
{
    struct post_lookup *lookup = context;
    if (error != NULL || lookup->id == 0)
        end_lookup(lookup, error);
    else
        filter_visible(lookup->filter.service, &lookup->filter, &lookup->id, 1, end_lookup, lookup);
}

void find_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct post_lookup *lookup, done_fn *done, void *context)
{
    lookup->id = name->id;
    lookup->filter.service = service;
    lookup->filter.viewer = viewer_of(actor);
    lookup->done = done;
    lookup->context = context;
    if (post_name_has_key(name))
        posts_find_key(service->store, name->author.number, name->key, &lookup->id, on_key_found,
                       lookup);
    else
        filter_visible(service, &lookup->filter, &lookup->id, 1, end_lookup, lookup);
}

const struct error *post_lookup_check_visible(const struct post_lookup *lookup,
                                              const struct error *error)
{
    return error == NULL && lookup->visible.post == NULL ? no_such_post() : error;
}

void post_lookup_fini(struct post_lookup *lookup)
{
    cached_release(lookup->stored);
    visible_post_fini(&lookup->visible);
}

struct post_read {
    struct post_lookup lookup;
    struct visible_posts *posts;
    done_fn *done;
    void *context;
};

static void on_found(void *context, const struct error *error)
{
    struct post_read *read = context;
    const struct visibility_filter *filter = &read->lookup.filter;
    error = post_lookup_check_visible(&read->lookup, error);
    if (error != NULL) {
        read->done(read->context, error);
    } else {
        read->posts->items[read->posts->count++] = read->lookup.visible;
        read->lookup.visible = (struct visible_post){0};
        complete_posts(filter->service, &filter->viewer, NULL, read->posts, read->done,
                       read->context);
    }
    post_lookup_fini(&read->lookup);
    free(read);
}

void read_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct visible_posts *posts, done_fn *done, void *context)
{
    struct post_read *read = mem_new(sizeof *read);
    *read = (struct post_read){.posts = posts, .done = done, .context = context};
    find_post(service, actor, name, &read->lookup, on_found, read);
}

struct posts_read {
    int64_t ids[PAGE_LIMIT_MAX];
    struct visibility_filter filter;
    struct visible_posts *posts;
    done_fn *done;
    void *context;
};

static void on_filtered(void *context, const struct error *error)
{
    struct posts_read *read = context;
    struct visibility_filter *filter = &read->filter;
    struct visible_posts *posts = read->posts;
    for (size_t i = 0; i < filter->hydration.lookup.count; i++)
        posts->count += filter_take_visible(filter, i, &posts->items[posts->count]);
    if (error != NULL)
        read->done(read->context, error);
    else
        complete_posts(filter->service, &filter->viewer, NULL, posts, read->done, read->context);
    filter_fini(filter);
    free(read);
}

void read_posts(struct service *service, const struct actor *actor, const int64_t *ids,
                size_t count, struct visible_posts *posts, done_fn *done, void *context)
{
    struct posts_read *read = mem_new(sizeof *read);
    *read = (struct posts_read){
        .filter.viewer = viewer_of(actor), .posts = posts, .done = done, .context = context};
    memcpy(read->ids, ids, count * sizeof *ids);
    filter_visible(service, &read->filter, read->ids, count, on_filtered, read);
}
