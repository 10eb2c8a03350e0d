/* A JWT: the input as it is, also as a set of keys, and then its two lines signed as a header and
 * claims. */
#include <sodium.h>

#include "feed/scope.h"
#include "fuzz.h"
#include "tokens/key_set.h"
#include "tokens/user_token.h"

static char secret[] = "a secret of thirty-two bytes, ok";

static bool verify(const char *text, size_t size)
{
    struct settings settings = {.auth.jwt_secrets = {(char *[]){secret}, 1}};
    struct user_token token;
    struct error error;
    if (!user_token_verify(&token, &settings, NULL, text, size, &error)) {
        assert_refusal(&error);
        assert(error.status == STATUS_UNAUTHORIZED);
        return false;
    }
    assert(name_check("sub", token.user, strlen(token.user), USER_NAME_MAX, &error));
    assert((token.scopes & ~(unsigned)SCOPE_ALL) == 0);
    return true;
}

static void add_part(struct buf *token, const uint8_t *bytes, size_t size)
{
    size_t room = sodium_base64_ENCODED_LEN(size, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    char *text = mem_new(room);
    sodium_bin2base64(text, room, bytes, size, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    buf_printf(token, "%s%s", token->size > 0 ? "." : "", text);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assert(!verify((const char *)data, size));
    key_set_free(key_set_new((const char *)data, size, &(struct error){0}));
    const uint8_t *line_end = memchr(data, '\n', size);
    if (line_end == NULL)
        return 0;

    struct buf token = {0};
    add_part(&token, data, (size_t)(line_end - data));
    add_part(&token, line_end + 1, size - (size_t)(line_end + 1 - data));
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(signature, (uint8_t *)token.data, token.size, (uint8_t *)secret);
    size_t unsigned_size = token.size + 1;
    add_part(&token, signature, sizeof signature);
    verify(token.data, token.size);
    assert(!verify(token.data, unsigned_size) && !verify(token.data, token.size - 2));
    buf_fini(&token);
    return 0;
}
