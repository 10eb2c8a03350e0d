/* A user has the app's id, which the code calls their name, and a number that is a hash of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "feed/choice.h"

enum {
    USER_NAME_MAX = 128,
    USER_HASH_KEY_SIZE = 16,
    POST_KEY_MAX = 255,
};

struct user {
    int64_t number;
    char name[USER_NAME_MAX + 1];
};

/* The numbers are part of the stored format. */
enum __attribute__((packed)) user_state { /* one byte, since a post's facts have four */
    USER_ACTIVE = 0,
    USER_SUSPENDED = 1,
    USER_ERASING = 2,
    USER_ERASED = 3,
};

/* What the app has said of a user. */
struct account_status {
    enum user_state state;
    bool is_private;
};

const char *user_state_name(enum user_state state);

static inline bool user_state_is_erased(enum user_state state)
{
    return state == USER_ERASING || state == USER_ERASED;
}

/* The error for a suspended user's token. */
const struct error *user_suspended(void);

/* The error for a write that names such a user. */
const struct error *user_erased(struct error *error, const char *name);

/* SipHash-2-4 under the installation's key. It is part of the stored format. */
int64_t user_number(const uint8_t key[USER_HASH_KEY_SIZE], const char *name, size_t size);

/*
 * The rule for user ids and for the app's keys of posts: 1 to `max_size` bytes of UTF-8 with no
 * control character, space or slash, and not "." or "..". `field` names the value in the error.
 */
bool name_check(const char *field, const char *name, size_t size, size_t max_size,
                struct error *error);

/* Checks a name and makes a user of it. */
bool user_init(struct user *user, const uint8_t key[USER_HASH_KEY_SIZE], const char *field,
               const char *name, size_t size, struct error *error);

/* The error for a user whose number is already stored with another name. */
const struct error *user_collision(struct error *error, const char *name);

/* That error unless `stored_name` is the user's own, or is empty because nothing is stored. */
const struct error *user_check_stored_name(const struct user *user, const char *stored_name,
                                           struct error *error);
