/* A user's JWT. libjwt checks only the signature, so every claim is checked here. */
#pragma once

#include "base/settings.h"
#include "feed/user.h"

struct user_token {
    char user[USER_NAME_MAX + 1];
    unsigned scopes;
    double not_before; /* seconds since 1970 */
    double expires;
};

/* Checks all that does not depend on the time. */
bool user_token_verify(struct user_token *token, const struct settings *settings, const char *text,
                       size_t size, struct error *error);
bool user_token_check_time(const struct user_token *token, int64_t now_ms, struct error *error);
