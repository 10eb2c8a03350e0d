#include "service/read/block_lists.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/context/cached_numbers.h"
#include "store/data/users.h"

struct load {
    struct cache_fill *fill;
    struct numbers blocked;
};

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    cache_fill_end(load->fill, error == NULL ? cached_numbers_new(&load->blocked) : NULL, error);
    numbers_fini(&load->blocked);
    free(load);
}

static void load_list(void *store, int64_t key, struct cache_fill *fill)
{
    struct load *load = mem_new(sizeof *load);
    load->fill = fill;
    users_load_blocked(store, key_of_blocks(key), &load->blocked, on_loaded, load);
}

void block_lists_add(struct block_lists *blocks, int64_t owner)
{
    numbers_insert(&blocks->keys, key_of_blocks(owner));
}

void block_lists_load(struct service *service, struct block_lists *blocks, done_fn *done,
                      void *context)
{
    blocks->lists = mem_new_array(blocks->keys.count, sizeof *blocks->lists);
    blocks->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = blocks->keys.items,
        .values = blocks->lists,
        .count = blocks->keys.count,
        .load = load_list,
        .load_context = service->store,
        .done = done,
        .context = context,
        .eager = true,
    };
    cache_lookup(service->process->accounts, &blocks->lookup);
}

bool block_lists_may_have(const struct block_lists *blocks, int64_t owner, int64_t user)
{
    const struct cached_numbers *list =
        blocks->lists[numbers_rank(&blocks->keys, key_of_blocks(owner))];
    return list == NULL || numbers_contain(&list->numbers, user);
}

void block_lists_fini(struct block_lists *blocks)
{
    for (size_t i = 0; i < blocks->lookup.count; i++)
        cached_release(blocks->lists[i]);
    free((void *)blocks->lists);
    numbers_fini(&blocks->keys);
}
