/*
 * Ids of posts and of other commits. The layout is part of the stored format:
 *
 *     0 | 42 bits: milliseconds since 2000 | 11 bits: sequence | 10 bits: node
 *
 * A node below 512 is the PostgreSQL server that minted the id. With the node lowest, a server's
 * next id is its last plus a constant, and a full millisecond carries into the next one. Imports
 * own the other nodes, which gives each millisecond 2^20 ids for imported posts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ID_MAX INT64_MAX
#define ID_EPOCH_MS INT64_C(946684800000)

/* The parent of an imported reply whose own is missing. No server ran in 2000 to issue this id. */
#define ID_MISSING_POST INT64_C(1000000000000000)

enum {
    ID_NODE_BITS = 10,
    ID_NODES = 1 << 10, /* and so the distance from one id of a server to its next */
    ID_FIRST_IMPORT_NODE = 512,
    ID_TIME_SHIFT = 21,
    ID_IMPORT_OFFSETS = 1 << 20,
};

/* Milliseconds since 1970. */
int64_t id_time_ms(int64_t id);
int id_node(int64_t id);
bool id_is_imported(int64_t id);

/* Whether it is past the first day, as no row number of an app's own table is. */
bool id_is_plausible(int64_t id);

/* The lowest id of a millisecond, which is ID_EPOCH_MS or later. */
int64_t id_at(int64_t unix_ms);

/* The id of an imported post. Ids rise with `offset`, which is below ID_IMPORT_OFFSETS. */
int64_t id_for_import(int64_t unix_ms, int64_t offset);

/* The offset that id_for_import() was given. */
int64_t id_import_offset(int64_t id);

/*
 * One server's part in the settled point: the highest id up to which it will mint no more, and has
 * nothing left in its outbox. `oldest_open` is the lowest id there, or 0.
 */
int64_t id_settled_point(int64_t clock, int64_t oldest_open);

/* Reads an id in decimal, with no sign or space. */
bool id_parse(const char *text, size_t size, int64_t *id);
