#include "base/map.h"

#include <stdlib.h>

#include "base/mem.h"

static size_t home_of(const struct map *map, int64_t key)
{
    /* Post ids share their low bits, so both halves must reach the result. */
    uint64_t mixed = ((uint64_t)key ^ (uint64_t)key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed >> 32) & (map->slot_count - 1);
}

/* The key's slot, or the empty one where it belongs. */
static size_t find(const struct map *map, int64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value != NULL && map->slots[at].key != key)
        at = (at + 1) & (map->slot_count - 1);
    return at;
}

void map_reserve(struct map *map, size_t count)
{
    if (2 * count <= map->slot_count)
        return;
    struct map old = *map;
    for (map->slot_count = 64; map->slot_count < 2 * count;)
        map->slot_count *= 2;
    map->slots = mem_new_array(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].value != NULL)
            map->slots[find(map, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

void *map_get(const struct map *map, int64_t key)
{
    return map->count > 0 ? map->slots[find(map, key)].value : NULL;
}

void map_prefetch(const struct map *map, int64_t key)
{
    if (map->count > 0)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}

void map_set(struct map *map, int64_t key, void *value)
{
    map_reserve(map, map->count + 1);
    struct map_slot *slot = &map->slots[find(map, key)];
    map->count += slot->value == NULL;
    *slot = (struct map_slot){key, value};
}

void *map_remove(struct map *map, int64_t key)
{
    void *value = map_get(map, key);
    if (value == NULL)
        return NULL;

    /* Moves later entries up into the hole, unless that would put one before its home. */
    size_t mask = map->slot_count - 1;
    size_t hole = find(map, key);
    for (size_t at = (hole + 1) & mask; map->slots[at].value != NULL; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void map_fini(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
