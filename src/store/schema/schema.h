/* What a part keeps in PostgreSQL, and how that has changed from version to version. */
#pragma once

#include "base/buf.h"

/* A table whose first key is `shard`. Its rows move with their shard. */
struct sharded_table {
    const char *name;
    const char *erased_by; /* the column whose user's erasure deletes the row, or NULL */
};

/* All parts number their migrations in one series. */
struct migration {
    int version;
    const char *script;
};

struct schema {
    const struct migration *migrations;
    const struct sharded_table *tables;
    const char *routines;
};

extern const struct schema core_schema;

/* Adds the statements that create the routines of every part. */
void schema_write_routines(struct buf *script);
