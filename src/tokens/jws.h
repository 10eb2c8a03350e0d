/* A signed token in its compact form, HEADER.CLAIMS.SIGNATURE, as in RFC 7515. Pure. */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "base/status.h"

/* It borrows the token's text. Nothing in it is to be trusted before its signature is checked. */
struct jws {
    json_t *header;
    const char *algorithm;
    const char *key_id; /* or NULL */
    const char *signed_text;
    size_t signed_size;
    struct buf signature;
};

/* False if the text has another form. End with jws_fini() either way. */
bool jws_init(struct jws *jws, const char *text, size_t size);
void jws_fini(struct jws *jws);

bool jws_is_signed_with_secret(const struct jws *jws, const char *secret);

/* The caller owns them. NULL unless they are a JSON object. */
json_t *jws_claims(const struct jws *jws);

/* With HS256. Free the token. */
char *jws_sign(const json_t *claims, const char *secret);

/* Replaces what `bytes` holds. */
bool base64url_decode(struct buf *bytes, const char *text, size_t size);
