/* An identity provider's public keys, from a JWKS document as in RFC 7517. Pure. */
#pragma once

#include "tokens/jws.h"

/* Nothing changes it, so any thread may use it. */
struct key_set;

/* It passes over keys that are not for RS256, ES256 or EdDSA, and fails if none is left. */
struct key_set *key_set_new(const char *document, size_t size, struct error *error);
void key_set_free(struct key_set *keys);

size_t key_set_count(const struct key_set *keys);

/* Whether each key of `old` is still among `keys`. */
bool key_set_includes(const struct key_set *keys, const struct key_set *old);

enum signature {
    SIGNATURE_VALID,
    SIGNATURE_INVALID,
    SIGNATURE_OF_UNKNOWN_KEY, /* a newer set may have the key */
};

/* The kind of a key decides the algorithm, and the token only has to agree. `keys` may be NULL. */
enum signature key_set_check(const struct key_set *keys, const struct jws *jws);
