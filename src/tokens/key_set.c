#include "tokens/key_set.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <stdlib.h>

#include "base/mem.h"

enum {
    KEYS_MAX = 100,
    RSA_BITS_MIN = 2048,
    COORDINATE_SIZE = 32,
};

enum algorithm {
    RS256,
    ES256,
    EDDSA,
    OTHER_ALGORITHM,
};

struct key {
    char *id; /* or NULL */
    enum algorithm algorithm;
    EVP_PKEY *public;
};

struct key_set {
    size_t count;
    struct key keys[KEYS_MAX];
};

static enum algorithm algorithm_named(const char *name)
{
    if (strcmp(name, "EdDSA") == 0 || strcmp(name, "Ed25519") == 0)
        return EDDSA;
    return strcmp(name, "RS256") == 0   ? RS256
           : strcmp(name, "ES256") == 0 ? ES256
                                        : OTHER_ALGORITHM;
}

/* Reading keys. -------------------------------------------------------------------------------- */

static const char *member(const json_t *jwk, const char *name, const char *fallback)
{
    const char *text = json_string_value(json_object_get(jwk, name));
    return text != NULL ? text : fallback;
}

static struct buf bytes_of(const json_t *jwk, const char *name)
{
    struct buf bytes = {0};
    const char *text = member(jwk, name, "");
    if (!base64url_decode(&bytes, text, strlen(text)))
        bytes.size = 0;
    return bytes;
}

/* Frees `built`. */
static EVP_PKEY *public_key(const char *kind, OSSL_PARAM_BLD *built)
{
    EVP_PKEY *key = NULL;
    OSSL_PARAM *params = mem_check(OSSL_PARAM_BLD_to_param(built));
    EVP_PKEY_CTX *context = mem_check(EVP_PKEY_CTX_new_from_name(NULL, kind, NULL));
    if (EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(built);
    return key;
}

static BIGNUM *number_of(const json_t *jwk, const char *name)
{
    struct buf bytes = bytes_of(jwk, name);
    BIGNUM *number = mem_check(BN_bin2bn((uint8_t *)bytes.data, (int)bytes.size, NULL));
    buf_fini(&bytes);
    return number;
}

static EVP_PKEY *rsa_key(const json_t *jwk)
{
    BIGNUM *modulus = number_of(jwk, "n");
    BIGNUM *exponent = number_of(jwk, "e");
    EVP_PKEY *key = NULL;
    if (BN_num_bits(modulus) >= RSA_BITS_MIN && BN_num_bits(exponent) > 1) {
        OSSL_PARAM_BLD *built = mem_check(OSSL_PARAM_BLD_new());
        OSSL_PARAM_BLD_push_BN(built, OSSL_PKEY_PARAM_RSA_N, modulus);
        OSSL_PARAM_BLD_push_BN(built, OSSL_PKEY_PARAM_RSA_E, exponent);
        key = public_key("RSA", built);
    }
    BN_free(modulus);
    BN_free(exponent);
    return key;
}

static EVP_PKEY *p256_key(const json_t *jwk)
{
    uint8_t point[1 + 2 * COORDINATE_SIZE] = {POINT_CONVERSION_UNCOMPRESSED};
    for (size_t i = 0; i < 2; i++) {
        BIGNUM *coordinate = number_of(jwk, i == 0 ? "x" : "y");
        BN_bn2binpad(coordinate, point + 1 + i * COORDINATE_SIZE, COORDINATE_SIZE);
        BN_free(coordinate);
    }
    OSSL_PARAM_BLD *built = mem_check(OSSL_PARAM_BLD_new());
    OSSL_PARAM_BLD_push_utf8_string(built, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0);
    OSSL_PARAM_BLD_push_octet_string(built, OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point);
    return public_key("EC", built);
}

static EVP_PKEY *ed25519_key(const json_t *jwk)
{
    struct buf x = bytes_of(jwk, "x");
    EVP_PKEY *key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, (uint8_t *)x.data, x.size);
    buf_fini(&x);
    return key;
}

static void add_key(struct key_set *keys, const json_t *jwk)
{
    static const struct {
        const char *type;
        const char *curve;
        EVP_PKEY *(*read)(const json_t *jwk);
    } kinds[] = {
        [RS256] = {"RSA", "", rsa_key},
        [ES256] = {"EC", "P-256", p256_key},
        [EDDSA] = {"OKP", "Ed25519", ed25519_key},
    };
    const char *stated = member(jwk, "alg", NULL);
    for (enum algorithm algorithm = RS256; algorithm < OTHER_ALGORITHM; algorithm++) {
        bool fits = strcmp(member(jwk, "kty", ""), kinds[algorithm].type) == 0 &&
                    strcmp(member(jwk, "crv", ""), kinds[algorithm].curve) == 0 &&
                    strcmp(member(jwk, "use", "sig"), "sig") == 0 &&
                    (stated == NULL || algorithm_named(stated) == algorithm);
        EVP_PKEY *public = fits ? kinds[algorithm].read(jwk) : NULL;
        if (public != NULL)
            keys->keys[keys->count++] =
                (struct key){mem_copy_string(member(jwk, "kid", NULL)), algorithm, public};
    }
}

struct key_set *key_set_new(const char *document, size_t size, struct error *error)
{
    struct key_set *keys = mem_new(sizeof *keys);
    json_t *json = json_loadb(document, size, 0, NULL);
    const json_t *list = json_object_get(json, "keys");
    for (size_t i = 0; i < json_array_size(list) && keys->count < KEYS_MAX; i++)
        add_key(keys, json_array_get(list, i));
    ERR_clear_error();
    if (keys->count == 0) {
        error_format(error, STATUS_INVALID, "%s",
                     json_is_array(list) ? "it has no key for RS256, ES256 or EdDSA"
                     : json_object_get(json, "jwks_uri") != NULL
                         ? "it is a discovery document; use the jwks_uri that it names"
                         : "it is not a JSON object with \"keys\"");
        free(keys);
        keys = NULL;
    }
    json_decref(json);
    return keys;
}

void key_set_free(struct key_set *keys)
{
    for (size_t i = 0; keys != NULL && i < keys->count; i++) {
        free(keys->keys[i].id);
        EVP_PKEY_free(keys->keys[i].public);
    }
    free(keys);
}

size_t key_set_count(const struct key_set *keys)
{
    return keys->count;
}

bool key_set_includes(const struct key_set *keys, const struct key_set *old)
{
    bool includes = true;
    for (size_t i = 0; includes && i < old->count; i++) {
        includes = false;
        for (size_t n = 0; !includes && n < keys->count; n++)
            includes = EVP_PKEY_eq(keys->keys[n].public, old->keys[i].public) == 1;
    }
    ERR_clear_error();
    return includes;
}

/* Checking signatures. ------------------------------------------------------------------------- */

static bool verify(const struct key *key, const struct jws *jws, const void *signature, size_t size)
{
    EVP_MD_CTX *context = mem_check(EVP_MD_CTX_new());
    const EVP_MD *digest = key->algorithm == EDDSA ? NULL : EVP_sha256();
    bool valid = EVP_DigestVerifyInit(context, NULL, digest, NULL, key->public) == 1 &&
                 EVP_DigestVerify(context, signature, size, (const uint8_t *)jws->signed_text,
                                  jws->signed_size) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error(); /* or this thread's TLS connections would take the errors for their own */
    return valid;
}

/* A token has the two numbers side by side, where OpenSSL wants them in DER. */
static bool verify_es256(const struct key *key, const struct jws *jws)
{
    const uint8_t *halves = (const uint8_t *)jws->signature.data;
    if (jws->signature.size != (size_t)2 * COORDINATE_SIZE)
        return false;
    ECDSA_SIG *pair = mem_check(ECDSA_SIG_new());
    ECDSA_SIG_set0(pair, mem_check(BN_bin2bn(halves, COORDINATE_SIZE, NULL)),
                   mem_check(BN_bin2bn(halves + COORDINATE_SIZE, COORDINATE_SIZE, NULL)));
    uint8_t *der = NULL;
    int size = i2d_ECDSA_SIG(pair, &der);
    bool valid = size > 0 && verify(key, jws, der, (size_t)size);
    OPENSSL_free(der);
    ECDSA_SIG_free(pair);
    return valid;
}

enum signature key_set_check(const struct key_set *keys, const struct jws *jws)
{
    enum algorithm algorithm = algorithm_named(jws->algorithm);
    bool is_named = false;
    for (size_t i = 0; keys != NULL && i < keys->count; i++) {
        const struct key *key = &keys->keys[i];
        bool has_ids = jws->key_id != NULL && key->id != NULL;
        if (has_ids && strcmp(jws->key_id, key->id) != 0)
            continue;
        is_named |= has_ids;
        if (key->algorithm == algorithm &&
            (algorithm == ES256 ? verify_es256(key, jws)
                                : verify(key, jws, jws->signature.data, jws->signature.size)))
            return SIGNATURE_VALID;
    }
    return is_named || algorithm == OTHER_ALGORITHM ? SIGNATURE_INVALID : SIGNATURE_OF_UNKNOWN_KEY;
}
