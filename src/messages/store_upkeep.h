/* What no request waits for: renewals, and the repair after a restore. Results start as zero. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

struct renewal {
    int64_t author;
    int64_t since;        /* 0 if none is due */
    int64_t conversation; /* the next, or 0 at the end */
    int64_t seq;          /* that has been reached in it */
};

void renewal_find(struct store *store, int node, struct renewal *renewal, done_fn *done,
                  void *context);

/* `*reached` stays 0 at the end of the conversation. */
void messages_renew(struct store *store, const struct renewal *renewal, int64_t *reached,
                    done_fn *done, void *context);

/* It does nothing if the author's state has changed again since. */
void renewal_advance(struct store *store, const struct renewal *renewal, int64_t reached,
                     done_fn *done, void *context);

/* Gives a new version to some of a server's conversations, after that one in the order of storage.
 */
void conversations_touch(struct store *store, int node, int64_t after, struct numbers *touched,
                         done_fn *done, void *context);
