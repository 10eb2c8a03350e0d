/* The users who were ever erased, and those who are suspended: what a restore must not undo. */
#pragma once

#include "store/admin/session.h"

struct restriction {
    int64_t user;
    char name[USER_NAME_MAX + 1]; /* empty once they are erased */
    enum user_state state;        /* active for one who has come back since */
    int64_t erased_at;            /* an id; 0 if they never were */
};

/* Zero is an empty list. The caller frees `items`. */
struct restrictions {
    struct restriction *items;
    size_t count;
    size_t capacity;
};

void restrictions_add(struct restrictions *list, const struct restriction *restriction);

/* Adds those in the session's schema, if that is of this installation. */
bool restrictions_read(struct session *session, int64_t cluster_id, struct restrictions *list,
                       struct error *error);

/* Erases or suspends whom the servers have otherwise, and adds their number to `*applied`. It lifts
 * nothing, and can be repeated. */
bool restrictions_apply(struct store *store, const struct restrictions *list, int64_t *applied,
                        struct error *error);
