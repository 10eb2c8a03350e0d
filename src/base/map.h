/* A hash table from 64-bit numbers to pointers, which it does not own. Zero is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    int64_t key;
    void *value; /* NULL in an empty slot */
};

/* To visit every entry, walk the slots. */
struct map {
    struct map_slot *slots;
    size_t slot_count;
    size_t count;
};

void *map_get(const struct map *map, int64_t key);

/* Starts fetching the memory that map_get() will read for a key. */
void map_prefetch(const struct map *map, int64_t key);

/* Makes room for so many entries in all. */
void map_reserve(struct map *map, size_t count);
void map_set(struct map *map, int64_t key, void *value);

/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, int64_t key);
void map_fini(struct map *map);
