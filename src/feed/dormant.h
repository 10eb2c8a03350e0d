/*
 * The users whom fan-out has found without a timeline, so that it need not look for theirs again.
 *
 * Whoever starts a timeline adds an entry to the log of openings in Redis, in the same step:
 *
 *     user 8 | build id 8
 *
 * Replies from Redis must be applied here in the order of their coming. Once the log has been read
 * after a post's commit, each dormant user has then lacked a timeline at some time since that
 * commit.
 */
#pragma once

#include "base/numbers.h"

enum {
    OPENING_SIZE = 16,
};

/* The last entry that was read. Its build id is random, so no other log has it in that place. */
struct opening_mark {
    bool is_set;
    int64_t offset;
    char entry[OPENING_SIZE];
};

/* Zero is an empty set. It has room for a million users, and leaves out those who do not fit. */
struct dormant_users {
    int64_t *slots;
    struct opening_mark mark;
};

/* Does nothing until there is a mark, since nothing would tell of that user's return. */
void dormant_add(struct dormant_users *dormant, int64_t user);

/*
 * Takes the log from the offset of `from`, which was the mark when the log was asked for. Forgets
 * everyone unless the bytes begin with that entry, as when the log was lost or could not be read.
 */
void dormant_apply_log(struct dormant_users *dormant, const struct opening_mark *from,
                       const char *bytes, size_t size);

/* The other users keep their order. */
void dormant_drop_from(const struct dormant_users *dormant, struct numbers *users);

void dormant_fini(struct dormant_users *dormant);
