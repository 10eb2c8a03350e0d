#include "feed/user.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>
#include <unistr.h>

int64_t user_number(const uint8_t key[USER_HASH_KEY_SIZE], const char *name, size_t size)
{
    uint64_t hash;
    crypto_shorthash_siphash24((uint8_t *)&hash, (const uint8_t *)name, size, key);
    return (int64_t)le64toh(hash);
}

/* What a name of valid UTF-8 holds that it may not, or NULL. */
static const char *forbidden_character(const uint8_t *name, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bool c1_control = name[i] == 0xc2 && name[i + 1] < 0xa0;
        if (name[i] < ' ' || name[i] == 0x7f || c1_control)
            return "a control character";
        if (name[i] == ' ')
            return "a space";
        if (name[i] == '/')
            return "a slash";
    }
    return NULL;
}

bool name_check(const char *field, const char *name, size_t size, size_t max_size,
                struct error *error)
{
    if (size == 0)
        return error_set(error, STATUS_INVALID, "%s is empty", field);
    if (size > max_size)
        return error_set(error, STATUS_INVALID, "%s has %zu bytes; the limit is %zu", field, size,
                         max_size);
    if (u8_check((const uint8_t *)name, size) != NULL)
        return error_set(error, STATUS_INVALID, "%s is not valid UTF-8", field);
    const char *forbidden = forbidden_character((const uint8_t *)name, size);
    if (forbidden != NULL)
        return error_set(error, STATUS_INVALID, "%s contains %s", field, forbidden);
    if (size <= 2 && memcmp(name, "..", size) == 0)
        return error_set(error, STATUS_INVALID, "%s cannot be \".\" or \"..\"", field);
    return true;
}

bool user_init(struct user *user, const uint8_t key[USER_HASH_KEY_SIZE], const char *field,
               const char *name, size_t size, struct error *error)
{
    if (!name_check(field, name, size, USER_NAME_MAX, error))
        return false;
    memcpy(user->name, name, size);
    user->name[size] = '\0';
    user->number = user_number(key, name, size);
    return true;
}

const struct error *user_collision(struct error *error, const char *name)
{
    return error_format(error, STATUS_USER_COLLISION,
                        "the user id \"%s\" has the same hash as another user's; give it another",
                        name);
}

const struct error *user_check_stored_name(const struct user *user, const char *stored_name,
                                           struct error *error)
{
    bool own = stored_name[0] == '\0' || strcmp(stored_name, user->name) == 0;
    return own ? NULL : user_collision(error, user->name);
}

const char *user_state_name(enum user_state state)
{
    static const char *const names[] = {
        [USER_ACTIVE] = "active",
        [USER_SUSPENDED] = "suspended",
        [USER_ERASING] = "erasing",
        [USER_ERASED] = "erased",
    };
    return names[state];
}

const struct error *user_erased(struct error *error, const char *name)
{
    return error_format(error, STATUS_GONE, "the user \"%s\" has been erased", name);
}

const struct error *user_suspended(void)
{
    static const struct error error = {STATUS_SUSPENDED, "the token's user is suspended"};
    return &error;
}
