/* How far the webhook has come. The home server keeps that, and one worker at a time moves it on.
 */
#pragma once

#include <jansson.h>

#include "store/pg/store.h"

struct webhook_status {
    int64_t delivered; /* up to this id */
    int64_t floor;     /* see events_read_floor() */
    int64_t failures;  /* in a row */
    bool is_due;       /* no worker has it, and no pause after a failure is under way */
    int64_t now_ms;
    char last_error[sizeof(struct error)];
    int64_t oldest_ms; /* the time of the oldest event that waits, or 0 */
};

void webhook_read_status(struct store *store, struct webhook_status *status, done_fn *done,
                         void *context);

int64_t webhook_lag_ms(const struct webhook_status *status);
json_t *webhook_status_to_json(const struct webhook_status *status);

/* `lease` stays as it is unless the webhook is due, and still at `delivered`. It lasts 5 s. */
void webhook_claim(struct store *store, int64_t delivered, int64_t *lease, done_fn *done,
                   void *context);

struct webhook_progress {
    int64_t lease;
    int64_t delivered;
    int64_t due_in_ms;
    int64_t failures;
    const char *error; /* NULL leaves the last one */
};

/* It sets `*holds`, or leaves it if another has the lease by now. */
void webhook_advance(struct store *store, const struct webhook_progress *progress, bool *holds,
                     done_fn *done, void *context);

/* Has it go on from the first event of this millisecond. */
void webhook_replay(struct store *store, int64_t unix_ms, done_fn *done, void *context);
