#include "service/read/hydrate.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "store/data/bodies.h"
#include "store/data/threads.h"

struct load {
    struct store *store;
    struct cache_fill *fill;
    int64_t id;
    int64_t map_version;
    struct counted_post found;
    bool partial;
};

static void end_load(void *context, const struct error *error)
{
    struct load *load = context;
    const struct counted_post *found = &load->found;
    struct subtotals subtotals = {
        .items = (const void *)found->subtotals.data,
        .count = found->subtotals.size / sizeof *subtotals.items,
        .map_version = load->map_version,
        .partial = load->partial,
        .tallies = (const void *)found->tallies.data,
        .tally_count = found->tallies.size / sizeof *subtotals.tallies,
    };
    if (error != NULL || found->post.id == 0)
        cache_fill_end(load->fill, NULL, error);
    else if (load->partial || post_needs_links(&found->post))
        cache_fill_end_unkept(load->fill, rendered_post_new(&found->post, subtotals));
    else
        cache_fill_end(load->fill, rendered_post_new(&found->post, subtotals), NULL);
    counted_post_fini(&load->found);
    free(load);
}

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    struct post *post = &load->found.post;
    load->partial = error != NULL && !post_is_deleted(post);
    if (error != NULL && (error->status != STATUS_UNAVAILABLE ||
                          !load->found.answered[store_node_of_post(load->store, load->id)]))
        end_load(load, error);
    else if (post_needs_links(post))
        threads_find_links(load->store, post, end_load, load);
    else
        end_load(load, NULL);
}

static void load_post(void *context, int64_t id, struct cache_fill *fill)
{
    struct service *service = context;
    struct load *load = mem_new(sizeof *load);
    load->store = service->store;
    load->fill = fill;
    load->id = id;
    load->map_version = store_cluster(service->store)->map_version;
    metrics_add(METRIC_POST_LOADS, 1);
    bodies_load_counted(service->store, id, &load->found, on_loaded, load);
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
