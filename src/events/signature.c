#include "events/signature.h"

#include <inttypes.h>
#include <sodium.h>

#define PREFIX "whsec_"

/* The key's size, or 0. */
static size_t decode(const char *secret, uint8_t key[SECRET_SIZE_MAX])
{
    size_t size;
    secret += strncmp(secret, PREFIX, strlen(PREFIX)) == 0 ? strlen(PREFIX) : 0;
    return sodium_base642bin(key, SECRET_SIZE_MAX, secret, strlen(secret), NULL, &size, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0
               ? size
               : 0;
}

bool secret_is_valid(const char *secret)
{
    uint8_t key[SECRET_SIZE_MAX];
    return decode(secret, key) >= SECRET_SIZE_MIN;
}

void signature_write(const struct string_list *secrets, const char *id, int64_t unix_seconds,
                     const char *body, struct buf *out)
{
    struct buf content = {0};
    buf_printf(&content, "%s.%" PRId64 ".%s", id, unix_seconds, body);
    for (size_t i = 0; i < secrets->count; i++) {
        uint8_t key[SECRET_SIZE_MAX];
        uint8_t mac[crypto_auth_hmacsha256_BYTES];
        char text[sodium_base64_ENCODED_LEN(sizeof mac, sodium_base64_VARIANT_ORIGINAL)];
        crypto_auth_hmacsha256_state state;
        crypto_auth_hmacsha256_init(&state, key, decode(secrets->items[i], key));
        crypto_auth_hmacsha256_update(&state, (const uint8_t *)content.data, content.size);
        crypto_auth_hmacsha256_final(&state, mac);
        sodium_bin2base64(text, sizeof text, mac, sizeof mac, sodium_base64_VARIANT_ORIGINAL);
        buf_printf(out, "%sv1,%s", i > 0 ? " " : "", text);
    }
    buf_fini(&content);
}
