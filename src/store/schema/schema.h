/* What a part keeps in PostgreSQL, and how that has changed from version to version. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* A table whose first key is `shard`. Its rows move with their shard. */
struct sharded_table {
    const char *name;
    const char *erased_by; /* the column whose user's erasure deletes the row, or NULL */
    const char *queued_at; /* for a queue of work, the column with an id of when a row came */
};

/*
 * The long work of a migration: either an index or a backfill. It runs after the scripts of all
 * versions, while the newest serves. So it is kept in step with the newest tables, no script may
 * rely on it, and the program must give right answers before it has finished.
 */
struct migration_task {
    const char *name; /* unique among all tasks; an index gets this name */

    /* What follows ON in CREATE INDEX, such as "posts (author)". It may call no routine. */
    const char *index;
    /* If not 0, a server with at least this version has the index's columns already, and builds it
     * before it changes its version. */
    int early_from;

    /*
     * A statement that reads `batch`, which is the next few rows of `table` by its primary key,
     * locked. Each row is in one committed batch, unless it is added behind the backfill: the
     * routines must write new rows in their final form.
     */
    const char *backfill;
    const char *table;
};

/* All parts number their migrations in one series, which may have gaps. */
struct migration {
    int version;
    const char *summary;
    /* Quick statements, frozen once released. Requests fail while they run, so they neither scan
     * nor rewrite a large table. They can call no routine. */
    const char *script;
    const struct migration_task *tasks; /* may be NULL */
};

struct settings;

/* How a part hears of acts; see feed/act.h. */
struct act_listener {
    const char *routine; /* it takes an act[], in the commit that reports them */
    bool takes_ids;
    int64_t (*kinds)(const struct settings *settings); /* none while the part is off */
    const char *lag; /* NULL, or a query that gives a row while it has fallen behind the acts */
};

struct schema {
    const struct migration *migrations;
    const struct sharded_table *tables;
    const char *routines;
    const struct act_listener *listener; /* may be NULL */
};

extern const struct schema core_schema;

/* The version of the tables that this program works with: that of its last migration. */
int schema_version(void);

/* The next in the series, or NULL. */
const struct migration *schema_migration_after(int64_t version);

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their variables */
#define MIGRATIONS_FOREACH_AFTER(each, after)                                          \
    for (const struct migration *each = schema_migration_after(after); (each) != NULL; \
         (each) = schema_migration_after((each)->version))

#define MIGRATION_FOREACH_TASK(task, migration)                                                  \
    for (const struct migration_task *task = (migration)->tasks; (task) != NULL && (task)->name; \
         (task)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds the statements that create the routines of every part. */
void schema_write_routines(struct buf *script);

/* The kinds of acts that some part listens to. */
int64_t schema_heard_acts(const struct settings *settings);

/* Adds a comma and a row of SQL, with a name and a value, for each setting that acts.sql reads. */
void schema_write_listeners(const struct settings *settings, struct buf *rows);
