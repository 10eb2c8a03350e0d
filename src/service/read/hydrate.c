#include "service/read/hydrate.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "store/data/bodies.h"
#include "store/data/reactions.h"

struct load {
    struct store *store;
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
    rendered->hidden = post->hidden;
    rendered->counted = post->counted;
    rendered->plain = content_is_plain_repost(&post->content);
    rendered->reply_to = post->content.reply_to;
    rendered->repost_of = post->content.repost_of;
    rendered->counts = post->counts;
    rendered->size = json.size;
    if (json.size > 0)
        memcpy(rendered->json, json.data, json.size);
    buf_fini(&json);
    return rendered;
}

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    cache_fill_end(load->fill,
                   error == NULL && load->post.id != 0 ? rendered_post_new(&load->post) : NULL,
                   error);
    post_fini(&load->post);
    free(load);
}

static void on_body(void *context, const struct error *error)
{
    struct load *load = context;
    if (load->post.counted && !post_is_deleted(&load->post))
        reactions_gather_counts(load->store, load->post.id, &load->post.counts, on_loaded, load);
    else
        on_loaded(load, error);
}

static void load_post(void *context, int64_t id, struct cache_fill *fill)
{
    struct service *service = context;
    struct load *load = mem_new(sizeof *load);
    load->store = service->store;
    load->fill = fill;
    metrics_add(METRIC_POST_LOADS, 1);
    bodies_load(service->store, id, &load->post, on_body, load);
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
        .hits = METRIC_POST_HITS,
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
