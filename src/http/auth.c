/*
 * A token is first reduced to a digest under a key that this process drew. Server keys are compared
 * by digest, in constant time whatever their length. A JWT that has been verified is remembered by
 * its digest, so that only its expiry is checked again, until the provider withdraws a key.
 */
#include "http/auth.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "tokens/user_token.h"

struct token_digest {
    uint8_t bytes[crypto_shorthash_siphashx24_BYTES];
};

struct server_key {
    struct token_digest digest;
    unsigned rights;
    char name[64];
    _Atomic uint64_t uses;
};

struct auth {
    const struct settings *settings;
    struct cache *tokens;
    struct key_watch *keys; /* or NULL */
    uint8_t digest_key[crypto_shorthash_siphashx24_KEYBYTES];
    struct server_key *server_keys;
    size_t key_count;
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

static struct server_key *add_key(struct auth *auth, const char *secret, unsigned rights)
{
    struct server_key *key = &auth->server_keys[auth->key_count++];
    key->digest = digest_of(auth, secret, strlen(secret));
    key->rights = rights;
    return key;
}

static void add_keys(struct auth *auth, const struct settings *settings)
{
    const struct string_list *unnamed = &settings->auth.server_keys;
    struct server_key *key;
    auth->server_keys = mem_new_array(unnamed->count + settings->keys.count, sizeof *key);
    for (size_t i = 0; i < unnamed->count; i++) {
        key = add_key(auth, unnamed->items[i], RIGHT_ALL);
        snprintf(key->name, sizeof key->name, "server_keys.%zu", i + 1);
    }
    for (size_t i = 0; i < settings->keys.count; i++) {
        const struct named_key *named = &settings->keys.items[i];
        key = add_key(auth, named->secret, named->rights);
        snprintf(key->name, sizeof key->name, "%s", named->name);
    }
}

struct auth *auth_new(const struct settings *settings, struct cache *tokens, bool serves_users)
{
    struct auth *auth = mem_new(sizeof *auth);
    auth->settings = settings;
    auth->tokens = tokens;
    if (serves_users && settings->auth.jwks_url != NULL)
        auth->keys = key_watch_start(settings);
    randombytes_buf(auth->digest_key, sizeof auth->digest_key);
    add_keys(auth, settings);
    return auth;
}

void auth_free(struct auth *auth)
{
    if (auth->keys != NULL)
        key_watch_stop(auth->keys);
    free(auth->server_keys);
    free(auth);
}

void auth_write_metrics(const struct auth *auth, struct buf *out)
{
    metrics_write_heading(out, "key_uses_total", "Requests that came with each server key.",
                          "counter");
    for (size_t i = 0; i < auth->key_count; i++)
        buf_printf(out, "feedd_key_uses_total{key=\"%s\"} %" PRIu64 "\n", auth->server_keys[i].name,
                   atomic_load(&auth->server_keys[i].uses));
}

static struct server_key *find_key(const struct auth *auth, const struct token_digest *digest)
{
    for (size_t i = 0; i < auth->key_count; i++)
        if (digests_match(&auth->server_keys[i].digest, digest))
            return &auth->server_keys[i];
    return NULL;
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
    struct server_key *key = find_key(auth, &digest);
    if (key == NULL)
        return check_user_token(auth, &digest, header + start, size - start, credential, error);
    atomic_fetch_add_explicit(&key->uses, 1, memory_order_relaxed);
    *credential =
        (struct credential){.is_server_key = true, .key_name = key->name, .rights = key->rights};
    return true;
}

bool auth_check_access_token(const struct auth *auth, const char *token,
                             struct credential *credential, struct error *error)
{
    struct token_digest digest = digest_of(auth, token, strlen(token));
    if (find_key(auth, &digest) != NULL)
        return error_set(error, STATUS_UNAUTHORIZED,
                         "access_token takes only a user's JWT: a server key goes in the header");
    if (check_user_token(auth, &digest, token, strlen(token), credential, error))
        return true;
    struct error cause = *error;
    return error_set(error, cause.status, "access_token takes only a user's JWT: %.300s",
                     cause.detail);
}
