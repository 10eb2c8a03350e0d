/*
 * The statements of imports. A batch that writes holds its server's clock, and so keeps live writes
 * waiting: send a few thousand rows at most. Each is safe to repeat.
 */
#pragma once

#include "feed/content.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

/* These two turn the loop until they are done. */
bool import_read_time(struct store *store, int64_t *unix_ms, struct error *error);
bool import_invalidate_timelines(struct store *store, struct error *error);

/* Brings the planner's statistics up to date. */
void import_analyze(struct store *store, int node, done_fn *done, void *context);

/* Follows. ------------------------------------------------------------------------------------- */

/* What a file says of two users, as the owner's row holds it. Each flag is an id, or 0. */
struct import_relation {
    struct user owner;
    int64_t other;
    int64_t following;
    int64_t followed;
};

/* Distinct rows of one server. Those of one owner are together. */
struct import_relations {
    int node;
    const struct import_relation *items;
    size_t count;
};

/* Writes nothing. Fails if an owner's number is taken, or they would follow more than `limit`. */
void import_check_relations(struct store *store, struct import_relations batch, int64_t limit,
                            done_fn *done, void *context);
const struct error *import_follow_limit(struct error *error, const char *name, int64_t limit);

/*
 * Sets the flags that were never set. The batch is in the order of the primary key. Adds the new
 * follows to `added`, which must stay alive.
 */
void import_add_relations(struct store *store, struct import_relations batch, int64_t *added,
                          done_fn *done, void *context);

/* Posts. --------------------------------------------------------------------------------------- */

enum import_state {
    IMPORT_UNKNOWN = 0, /* its key is free */
    IMPORT_ADDED = 1,
    IMPORT_KNOWN = 2,
    IMPORT_DELETED = 3,
    IMPORT_COLLIDES = 4, /* its author's number is stored with another name */
};

enum import_body_flag {
    IMPORT_BODY_HIDDEN = 1 << 0,
    IMPORT_BODY_RESTORED = 1 << 1, /* it replaces its tombstone */
};

struct import_post {
    struct user author;
    struct content content;
    char *key;          /* the content's, or one that stands in for it */
    int64_t created_ms; /* as given, or else where it is placed */
    int64_t placed_ms;  /* where it is to stand in feeds */
    int64_t edited_ms;
    bool hidden;
    int64_t given_id; /* from an export, or 0 */
    bool restores;    /* that id is from before the author was erased */
    enum import_state state;
    int64_t id;
};

/* In the order of the file, with distinct keys. */
struct import_posts {
    struct import_post *items;
    size_t count;
};

/*
 * One server's share of a step. The steps go in the order below, each on every server before the
 * next starts. They set `state` and `id`, so the posts must live until `done`.
 */
typedef void import_step_fn(struct store *store, int node, struct import_posts *posts,
                            done_fn *done, void *context);

import_step_fn import_find_keys;
import_step_fn import_reserve_ids; /* this and the next on the home server alone */
import_step_fn import_take_ids;
import_step_fn import_add_keys;
import_step_fn import_add_links;
import_step_fn import_add_bodies;

/* Records a key as deleted, unless it is known. Calls share their statements. */
void import_add_deleted_key(struct store *store, int64_t author, const char *key,
                            enum write_outcome *outcome, done_fn *done, void *context);
