#include "feed/pulled.h"

#include <stdlib.h>

#include "base/mem.h"

enum {
    SAMPLE_SIZE = 1024,
    AUTHORS_ROOM = 256,  /* most authors are not there, which a sparse table shows at one look */
    BYTES_PER_POST = 96, /* at worst, when each has an author of its own */
};

size_t pulled_capacity_for(int64_t cache_size)
{
    return (size_t)cache_size / 8 / BYTES_PER_POST;
}

size_t pulled_bytes(const struct pulled_index *index)
{
    return index->count * BYTES_PER_POST;
}

/* An id with about a quarter of the index at or below it. */
static int64_t oldest_quarter(const struct pulled_index *index)
{
    struct numbers sample = {0};
    size_t stride = index->count / SAMPLE_SIZE + 1;
    size_t at = 0;
    for (size_t slot = 0; slot < index->authors.slot_count; slot++) {
        const struct numbers *ids = index->authors.slots[slot].value;
        if (ids == NULL)
            continue;
        for (; at < ids->count; at += stride)
            numbers_add(&sample, ids->items[at]);
        at -= ids->count;
    }
    numbers_sort(&sample);
    int64_t id = sample.count > 0 ? sample.items[sample.count / 4] : index->floor;
    numbers_fini(&sample);
    return id;
}

void pulled_add(struct pulled_index *index, int64_t author, int64_t id)
{
    if (id <= index->floor)
        return;
    struct numbers *ids = map_get(&index->authors, author);
    if (ids == NULL) {
        ids = mem_new(sizeof *ids);
        map_reserve(&index->authors, AUTHORS_ROOM);
        map_set(&index->authors, author, ids);
    }
    index->count += numbers_insert(ids, id);
    if (index->count > index->capacity)
        pulled_raise_floor(index, oldest_quarter(index));
}

void pulled_raise_floor(struct pulled_index *index, int64_t floor)
{
    if (floor <= index->floor)
        return;
    struct map old = index->authors;
    *index = (struct pulled_index){.capacity = index->capacity, .floor = floor};
    for (size_t slot = 0; slot < old.slot_count; slot++) {
        struct numbers *ids = old.slots[slot].value;
        if (ids == NULL)
            continue;
        numbers_drop_through(ids, floor);
        index->count += ids->count;
        if (ids->count > 0) {
            map_set(&index->authors, old.slots[slot].key, ids);
        } else {
            numbers_fini(ids);
            free(ids);
        }
    }
    map_fini(&old);
}

void pulled_merge(const struct pulled_index *index, struct merge *merge,
                  const struct numbers *authors, int64_t built)
{
    if (index->floor > built)
        merge_raise_floor(merge, index->floor);
    for (size_t i = 0; i < authors->count; i++) {
        const struct numbers *ids = map_get(&index->authors, authors->items[i]);
        if (ids != NULL)
            merge_add_sorted(merge, ids, built);
    }
}

void pulled_fini(struct pulled_index *index)
{
    pulled_raise_floor(index, INT64_MAX);
}
