/*
 * A part is one feature of feedd: its routes, tables, jobs and so on. The core is a part too. The
 * code that serves, migrates, exports and erases knows no feature by name, and only walks this
 * list.
 *
 * Every member but the name may be NULL. Each array ends with a row that has no name, or no method.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

struct buf;
struct settings;
struct store;

struct part {
    const char *name;

    /*
     * A part that is off has no routes and no events. It keeps all the rest, so that what it stored
     * while it was on is still migrated, moved, exported and erased.
     */
    bool (*is_on)(const struct settings *settings);

    /* Calls settings_add_mistake() for what the table of settings cannot check. */
    void (*check_settings)(struct settings *settings, const char *path, struct buf *mistakes);

    /* Adds its gauges to /metrics. */
    void (*write_metrics)(struct buf *out);

    /* Mends what a restore of the servers to different moments has torn, from one server's rows. */
    void (*repair)(struct store *store, int node, done_fn *done, void *context);

    const struct route *routes;               /* http/route.h */
    const char *openapi;                      /* JSON: the paths and components of those routes */
    const struct schema *schema;              /* store/schema/schema.h */
    const struct outbox_job *jobs;            /* service/write/outbox_jobs.h */
    const struct event_source *const *events; /* service/stream/event_source.h; ends with NULL */
    const struct export_section *exports;     /* service/read/export.h */
    const struct user_field *user_fields;     /* store/data/user_field.h */
    const struct erasure_task *erasures;      /* service/worker/eraser.h */
    const struct chore_kind *chores;          /* service/worker/chore.h */
    const struct record_kind *records;        /* store/data/record_kind.h */
    const struct reportable *reportables;     /* service/read/reportable.h */
    const struct post_field *post_fields;     /* service/write/post_field.h */
    const struct holder_kind *holders;        /* service/read/holder_kind.h */
    const struct checkup *checkups;           /* store/data/checkup.h */

    /* A statement that `feedctl restore` and `restored` run on each server. */
    const char *after_restore;
};

/* Those that the build has put into the program. Only main() names this. */
extern const struct part *const built_parts[];

/* Once, before any thread starts. The list ends with NULL, and must live for good. */
void parts_register(const struct part *const *parts);

/* The first for NULL, and NULL after the last. */
const struct part *part_after(const struct part *part);

bool part_is_on(const struct part *part, const struct settings *settings);

/* False if some part has added to `mistakes`. */
bool parts_check_settings(struct settings *settings, const char *path, struct buf *mistakes);

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their variables */
#define PARTS_FOREACH(each) \
    for (const struct part *each = part_after(NULL); (each) != NULL; (each) = part_after(each))

/* Every row of one of the arrays, in every part. ROW_part is its part, which is all that `break`
 * leaves. */
#define PARTS_FOREACH_ROW(type, row, member) \
    PARTS_FOREACH (row##_part)               \
        for (const type *row = row##_part->member; (row) != NULL && (row)->name != NULL; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */
