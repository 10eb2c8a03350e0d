/* Reports and the log, in PostgreSQL. */
#pragma once

#include "feed/ruling.h"
#include "moderation/report.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"
#include "store/schema/schema.h"

extern const struct schema moderation_schema;

/* Counts a target, which is a post or a user, against the reporter's day. */
void reports_spend(struct store *store, const struct user *reporter, int64_t target,
                   enum write_outcome *outcome, done_fn *done, void *context);

struct filing {
    struct user reporter;
    struct report report; /* for a post, it has the id, and the author's number as its user */
    char *copy;           /* of that post */
    const char *retry_key;
    int64_t key; /* these two are for something of a part's own, which is filed under its author */
    char *about;

    enum write_outcome outcome; /* WRITE_NEEDLESS for a repeat; 0 if the post is deleted */
    int64_t item;
};

void reports_file(struct store *store, struct filing *filing, done_fn *done, void *context);

/* Zero if there is none. */
struct item {
    int64_t id;
    int64_t shard;
    int64_t subject;
    int64_t group;
};

void items_find(struct store *store, int64_t id, struct item *item, done_fn *done, void *context);

/* `*json` is the item as it then is, for the caller to free, or NULL if it is gone. */
void items_set_state(struct store *store, const struct item *item, enum item_state state,
                     const struct ruling *ruling, char **json, done_fn *done, void *context);

/* These two remove a bounded amount, and say whether there was any. */
void reports_sweep(struct store *store, int node, bool *had_any, done_fn *done, void *context);
void moderation_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                            void *context);
