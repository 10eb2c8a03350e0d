#include "base/named_key.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/settings_table.h"

bool named_key_init(struct named_key *key, const char *name, const char *text, struct error *error)
{
    /* A longer name may be a key that has slipped to the left. */
    if (!setting_is_name(name) || strlen(name) >= SETTING_KEY_MIN_SIZE)
        return error_set(error, STATUS_INVALID,
                         "write a key as NAME = KEY RIGHTS, where NAME has 1 to 31 letters, "
                         "digits, \"_\" and \"-\"");
    struct word secret = {0};
    unsigned rights = 0;
    size_t others = 0;
    for (size_t size; *(text += strspn(text, SETTING_SEPARATORS)) != '\0'; text += size) {
        size = strcspn(text, SETTING_SEPARATORS);
        rights |= right_of(text, size);
        if (right_of(text, size) == 0 && others++ == 0)
            secret = (struct word){text, size};
    }
    if (others != 1 || rights == 0)
        return error_set(error, STATUS_INVALID,
                         "keys.%s must be one key, and some of the rights read, write, moderate "
                         "and administer",
                         name);
    if (secret.size < SETTING_KEY_MIN_SIZE)
        return error_set(error, STATUS_INVALID,
                         "keys.%s: the key has %zu bytes and needs at least %d; make one with "
                         "`openssl rand -hex 32`",
                         name, secret.size, SETTING_KEY_MIN_SIZE);
    *key = (struct named_key){mem_copy_string(name), mem_copy(secret.text, secret.size), rights};
    return true;
}

void named_key_fini(struct named_key *key)
{
    free(key->name);
    free(key->secret);
}
