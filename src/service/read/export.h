/* All that is held on one user, as the JSON Lines that `feedctl import records` reads. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"
#include "store/data/export.h"

/* One call of a section. The cursor starts as zero, but for a `number` of INT64_MIN. */
struct export_batch {
    struct store *store;
    struct user user;
    struct buf *out;

    struct export_cursor cursor; /* the section moves it past what it has read */
    bool more;                   /* the section sets it, to be called again */
};

/* One kind of record. Each call adds a bounded number of lines, and never ends within the call. */
struct export_section {
    const char *name;
    void (*read)(struct export_batch *batch, done_fn *done, void *context);
};

/* Takes over `record`. */
void export_add_line(struct buf *out, json_t *record);

struct user_export;

struct user_export *export_new(struct service *service, const struct requester *requester,
                               const struct user *user);

/* Not while lines are being read. */
void export_free(struct user_export *op);

/*
 * Adds the next lines to an empty `out`. It adds none only at the end or with an error, and `done`
 * may then run within the call.
 */
void export_next(struct user_export *op, struct buf *out, done_fn *done, void *context);
