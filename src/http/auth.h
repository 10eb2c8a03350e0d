/* Who is calling, by their bearer token. */
#pragma once

#include "base/settings.h"
#include "cache/cache.h"
#include "feed/user.h"

struct credential {
    bool is_server_key;
    const char *key_name;         /* it lives as long as the process serves */
    unsigned rights;              /* a server key's */
    unsigned scopes;              /* a JWT's */
    char user[USER_NAME_MAX + 1]; /* a JWT's subject */
    uint64_t valid_ms;            /* and for how long it still holds, up to a year */
};

/* One for the process; any thread may use it. `settings` and `tokens` must outlive it. */
struct auth;

struct auth *auth_new(const struct settings *settings, struct cache *tokens, bool serves_users);
void auth_free(struct auth *auth);

/* Adds how often each server key was used. */
void auth_write_metrics(const struct auth *auth, struct buf *out);

/* `header` is the value of Authorization, or NULL. After STATUS_PENDING, ask again soon. */
bool auth_check(const struct auth *auth, const char *header, size_t size,
                struct credential *credential, struct error *error);

/* For a token in a URL, which proxies may log. So it is never a server key. */
bool auth_check_access_token(const struct auth *auth, const char *token,
                             struct credential *credential, struct error *error);
