#include "service/hydrate.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "store/bodies.h"

struct load {
    struct cache_fill *fill;
    struct post post;
};

struct rendered_post *rendered_post_new(const struct post *post)
{
    struct buf json = {0};
    if (!post_is_deleted(post))
        post_render(post, &json);
    struct rendered_post *rendered = cached_new(sizeof *rendered + json.size);
    rendered->id = post->id;
    rendered->author = post->author;
    rendered->deleted = post_is_deleted(post);
    rendered->size = json.size;
    if (json.size > 0)
        memcpy(rendered->json, json.data, json.size);
    buf_fini(&json);
    return rendered;
}

void rendered_posts_join(struct buf *out, struct rendered_post *const *posts, size_t count)
{
    buf_add(out, "[", 1);
    size_t start = out->size;
    for (size_t i = 0; i < count; i++) {
        if (posts[i] == NULL || posts[i]->deleted)
            continue;
        if (out->size > start)
            buf_add(out, ",", 1);
        buf_add(out, posts[i]->json, posts[i]->size);
    }
    buf_add(out, "]", 1);
}

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    cache_fill_end(load->fill, load->post.id != 0 ? rendered_post_new(&load->post) : NULL, error);
    post_fini(&load->post);
    free(load);
}

static void load_post(void *context, int64_t id, struct cache_fill *fill)
{
    struct service *service = context;
    struct load *load = mem_new(sizeof *load);
    load->fill = fill;
    metrics_add(METRIC_POST_LOADS, 1);
    bodies_load(service->store, id, &load->post, on_loaded, load);
}

void hydrate(struct service *service, struct hydration *hydration, const int64_t *ids, size_t count,
             done_fn *done, void *context)
{
    hydration_fini(hydration);
    hydration->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = ids,
        .values = hydration->posts,
        .count = count,
        .load = load_post,
        .load_context = service,
        .done = done,
        .context = context,
        .eager = hydration->eager,
    };
    metrics_add(METRIC_POST_LOOKUPS, count);
    cache_lookup(service->process->posts, &hydration->lookup);
}

struct rendered_post *hydration_take(struct hydration *hydration, size_t index)
{
    struct rendered_post *post = hydration->posts[index];
    hydration->posts[index] = NULL;
    return post;
}

void hydration_fini(struct hydration *hydration)
{
    for (size_t i = 0; i < hydration->lookup.count; i++)
        cached_release(hydration_take(hydration, i));
}
