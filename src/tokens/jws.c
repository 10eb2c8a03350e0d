#include "tokens/jws.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/mem.h"

#define BASE64URL sodium_base64_VARIANT_URLSAFE_NO_PADDING

bool base64url_decode(struct buf *bytes, const char *text, size_t size)
{
    bytes->size = 0;
    buf_reserve(bytes, size);
    return sodium_base642bin((uint8_t *)bytes->data, size, text, size, "=", &bytes->size, NULL,
                             BASE64URL) == 0;
}

static json_t *decode_object(const char *text, size_t size)
{
    struct buf bytes = {0};
    json_t *json = base64url_decode(&bytes, text, size) && !memchr(bytes.data, '\0', bytes.size)
                       ? json_loadb(bytes.data, bytes.size, JSON_REJECT_DUPLICATES, NULL)
                       : NULL;
    buf_fini(&bytes);
    if (json_is_object(json))
        return json;
    json_decref(json);
    return NULL;
}

bool jws_init(struct jws *jws, const char *text, size_t size)
{
    const char *first_dot = memchr(text, '.', size);
    const char *last_dot = memrchr(text, '.', size);
    *jws = (struct jws){.signed_text = text};
    if (first_dot == last_dot)
        return false;
    jws->signed_size = (size_t)(last_dot - text);
    jws->header = decode_object(text, (size_t)(first_dot - text));
    jws->algorithm = json_string_value(json_object_get(jws->header, "alg"));
    jws->key_id = json_string_value(json_object_get(jws->header, "kid"));
    return jws->algorithm != NULL &&
           base64url_decode(&jws->signature, last_dot + 1, size - jws->signed_size - 1);
}

void jws_fini(struct jws *jws)
{
    json_decref(jws->header);
    buf_fini(&jws->signature);
}

static void hmac(uint8_t *digest, const char *secret, const char *text, size_t size)
{
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, (const uint8_t *)secret, strlen(secret));
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, size);
    crypto_auth_hmacsha256_final(&state, digest);
}

bool jws_is_signed_with_secret(const struct jws *jws, const char *secret)
{
    uint8_t digest[crypto_auth_hmacsha256_BYTES];
    if (strcmp(jws->algorithm, "HS256") != 0 || jws->signature.size != sizeof digest)
        return false;
    hmac(digest, secret, jws->signed_text, jws->signed_size);
    return crypto_verify_32(digest, (const uint8_t *)jws->signature.data) == 0;
}

json_t *jws_claims(const struct jws *jws)
{
    const char *start = (const char *)memchr(jws->signed_text, '.', jws->signed_size) + 1;
    return decode_object(start, jws->signed_size - (size_t)(start - jws->signed_text));
}

static void add_part(struct buf *token, const void *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, BASE64URL);
    char *text = mem_new(room);
    buf_printf(token, "%s%s", token->size > 0 ? "." : "",
               sodium_bin2base64(text, room, bytes, size, BASE64URL));
    free(text);
}

char *jws_sign(const json_t *claims, const char *secret)
{
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    struct buf token = {0};
    uint8_t digest[crypto_auth_hmacsha256_BYTES];
    char *text = mem_check(json_dumps(claims, JSON_COMPACT));
    add_part(&token, header, strlen(header));
    add_part(&token, text, strlen(text));
    hmac(digest, secret, token.data, token.size);
    add_part(&token, digest, sizeof digest);
    free(text);
    return token.data;
}
