#include "service/read/previews.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "store/data/feed_index.h"
#include "store/data/reactions.h"

struct load {
    struct cache_fill *fill;
    struct join join;
    struct numbers replies;
    struct related_users likers;
};

static struct preview *preview_new(struct numbers *replies, const struct numbers *likers)
{
    struct preview *preview = cached_new(sizeof *preview);
    numbers_sort(replies);
    for (size_t i = replies->count; i-- > 0 && preview->reply_count < PREVIEW_CANDIDATES;)
        preview->replies[preview->reply_count++] = replies->items[i];
    for (size_t i = 0; i < likers->count; i++)
        preview->likers[preview->liker_count++] = likers->items[i];
    return preview;
}

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    cache_fill_end(load->fill,
                   error == NULL ? preview_new(&load->replies, &load->likers.users) : NULL, error);
    numbers_fini(&load->replies);
    numbers_fini(&load->likers.users);
    free(load);
}

static void load_preview(void *store, int64_t key, struct cache_fill *fill)
{
    struct load *load = mem_new(sizeof *load);
    int64_t post = key_of_preview(key);
    load->fill = fill;
    join_init(&load->join, on_loaded, load);
    feed_index_list_replies(store, post, PREVIEW_CANDIDATES, &load->replies, join_done,
                            join_add(&load->join));
    reactions_list_likers(store, post, LIST_START, PREVIEW_CANDIDATES, &load->likers, join_done,
                          join_add(&load->join));
}

void previews_load(struct service *service, struct previews *previews, done_fn *done, void *context)
{
    if (!service->process->has_previews)
        service->process->has_previews = true;
    previews->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = previews->keys,
        .values = previews->items,
        .count = previews->count,
        .load = load_preview,
        .load_context = service->store,
        .done = done,
        .context = context,
        .eager = true,
    };
    cache_lookup(service->process->posts, &previews->lookup);
}

void previews_fini(struct previews *previews)
{
    for (size_t i = 0; i < previews->lookup.count; i++)
        cached_release(previews->items[i]);
}
