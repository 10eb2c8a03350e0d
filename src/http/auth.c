/*
 * A token is first reduced to a digest under a key that this process drew. Server keys are compared
 * by digest, in constant time whatever their length. A JWT that has been verified is remembered by
 * its digest, so that only its expiry is checked again, until the provider withdraws a key.
 */
#include "http/auth.h"

#include <sodium.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "feed/scope.h"
#include "tokens/user_token.h"

struct token_digest {
    uint8_t bytes[crypto_shorthash_siphashx24_BYTES];
};

struct auth {
    const struct settings *settings;
    struct cache *tokens;
    struct key_watch *keys; /* or NULL */
    uint8_t digest_key[crypto_shorthash_siphashx24_KEYBYTES];
    struct token_digest server_keys[];
};

struct known_token {
    struct cached cached;
    struct token_digest digest;
    struct user_token claims;
};

static struct token_digest digest_of(const struct auth *auth, const char *token, size_t size)
{
    struct token_digest digest;
    crypto_shorthash_siphashx24(digest.bytes, (const uint8_t *)token, size, auth->digest_key);
    return digest;
}

static bool digests_match(const struct token_digest *a, const struct token_digest *b)
{
    return crypto_verify_16(a->bytes, b->bytes) == 0;
}

struct auth *auth_new(const struct settings *settings, struct cache *tokens, bool serves_users)
{
    const struct string_list *keys = &settings->auth.server_keys;
    struct auth *auth = mem_new(sizeof *auth + keys->count * sizeof(struct token_digest));
    auth->settings = settings;
    auth->tokens = tokens;
    if (serves_users && settings->auth.jwks_url != NULL)
        auth->keys = key_watch_start(settings);
    randombytes_buf(auth->digest_key, sizeof auth->digest_key);
    for (size_t i = 0; i < keys->count; i++)
        auth->server_keys[i] = digest_of(auth, keys->items[i], strlen(keys->items[i]));
    return auth;
}

void auth_free(struct auth *auth)
{
    if (auth->keys != NULL)
        key_watch_stop(auth->keys);
    free(auth);
}

static bool is_server_key(const struct auth *auth, const struct token_digest *digest)
{
    bool found = false;
    for (size_t i = 0; i < auth->settings->auth.server_keys.count; i++)
        found |= digests_match(&auth->server_keys[i], digest);
    return found;
}

/* The caller releases the result. NULL if the token is not genuine. */
static struct known_token *know_token(const struct auth *auth, const struct token_digest *digest,
                                      const char *token, size_t size, struct error *error)
{
    uint64_t withdrawals = auth->keys != NULL ? key_watch_withdrawals(auth->keys) : 0;
    int64_t key = be64_load(digest->bytes) ^ (int64_t)withdrawals;
    struct known_token *known = cache_find(auth->tokens, key);
    if (known != NULL && digests_match(&known->digest, digest))
        return known;
    cached_release(known);

    struct user_token claims;
    if (!user_token_verify(&claims, auth->settings, auth->keys, token, size, error))
        return NULL;
    known = cached_new(sizeof *known);
    known->digest = *digest;
    known->claims = claims;
    cache_put(auth->tokens, key, known);
    return known;
}

static bool check_user_token(const struct auth *auth, const struct token_digest *digest,
                             const char *token, size_t size, struct credential *credential,
                             struct error *error)
{
    static const double year_ms = 365 * 86400e3;
    int64_t now_ms = clock_wall_ms();
    struct known_token *known = know_token(auth, digest, token, size, error);
    bool valid = known != NULL && user_token_check_time(&known->claims, now_ms, error);
    if (valid) {
        *credential = (struct credential){
            .scopes = known->claims.scopes,
            .valid_ms = (uint64_t)MIN(known->claims.expires * 1000 - (double)now_ms + 1, year_ms),
        };
        memcpy(credential->user, known->claims.user, sizeof credential->user);
    }
    cached_release(known);
    return valid;
}

bool auth_check(const struct auth *auth, const char *header, size_t size,
                struct credential *credential, struct error *error)
{
    static const char scheme[] = "Bearer ";
    size_t start = sizeof scheme - 1;
    if (size <= start || strncasecmp(header, scheme, start) != 0)
        return error_set(error, STATUS_UNAUTHORIZED, "send the header Authorization: Bearer TOKEN");
    while (start < size && header[start] == ' ')
        start++;

    struct token_digest digest = digest_of(auth, header + start, size - start);
    if (!is_server_key(auth, &digest))
        return check_user_token(auth, &digest, header + start, size - start, credential, error);
    *credential = (struct credential){.is_server_key = true, .scopes = SCOPE_ALL};
    return true;
}

bool auth_check_access_token(const struct auth *auth, const char *token,
                             struct credential *credential, struct error *error)
{
    struct token_digest digest = digest_of(auth, token, strlen(token));
    if (is_server_key(auth, &digest))
        return error_set(error, STATUS_UNAUTHORIZED,
                         "access_token takes only a user's JWT: a server key goes in the header");
    if (check_user_token(auth, &digest, token, strlen(token), credential, error))
        return true;
    struct error cause = *error;
    return error_set(error, cause.status, "access_token takes only a user's JWT: %.300s",
                     cause.detail);
}
