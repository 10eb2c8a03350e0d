/* A user's JWT. */
#pragma once

#include "feed/user.h"
#include "tokens/key_watch.h"

struct user_token {
    char user[USER_NAME_MAX + 1];
    unsigned scopes;
    double not_before; /* seconds since 1970, with the leeway */
    double expires;
};

/* Checks all that does not depend on the time. `keys` is NULL where there is no provider. */
bool user_token_verify(struct user_token *token, const struct settings *settings,
                       struct key_watch *keys, const char *text, size_t size, struct error *error);
bool user_token_check_time(const struct user_token *token, int64_t now_ms, struct error *error);
