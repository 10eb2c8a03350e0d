#include "http/user_token.h"

#include <jansson.h>
#include <jwt.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/scope.h"

enum {
    TOKEN_SIZE_MAX = 8192
};

/* The claims of a token that `secret` has signed with HS256, or NULL. */
static json_t *claims_under(const char *secret, const char *text)
{
    jwt_t *jwt = NULL;
    json_t *claims = NULL;
    if (jwt_decode(&jwt, text, (const unsigned char *)secret, (int)strlen(secret)) == 0 &&
        jwt_get_alg(jwt) == JWT_ALG_HS256) {
        char *json = jwt_get_grants_json(jwt, NULL);
        claims = json_loads(json, 0, NULL);
        free(json);
    }
    jwt_free(jwt);
    return claims;
}

static bool equals(const json_t *claim, const char *wanted)
{
    return json_is_string(claim) && strcmp(json_string_value(claim), wanted) == 0;
}

static bool includes(const json_t *claim, const char *wanted)
{
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (equals(json_array_get(claim, i), wanted))
            return true;
    return equals(claim, wanted);
}

/* Words that mean nothing here are passed over: the app's tokens may serve other services too. */
static unsigned scopes_in(const json_t *words)
{
    unsigned scopes = 0;
    if (json_is_string(words))
        scope_parse(json_string_value(words), &scopes);
    return scopes;
}

static unsigned scopes_of(const json_t *claim)
{
    unsigned scopes = claim == NULL ? SCOPE_READ : scopes_in(claim);
    for (size_t i = 0; i < json_array_size(claim); i++)
        scopes |= scopes_in(json_array_get(claim, i));
    return scopes;
}

static bool read_claims(struct user_token *token, const struct settings *settings,
                        const json_t *claims, struct error *error)
{
    const char *issuer = settings->auth.jwt_issuer;
    const char *audience = settings->auth.jwt_audience;
    const json_t *subject = json_object_get(claims, "sub");
    const json_t *expires = json_object_get(claims, "exp");
    const json_t *not_before = json_object_get(claims, "nbf");
    if (issuer != NULL && !equals(json_object_get(claims, "iss"), issuer))
        return error_set(error, STATUS_UNAUTHORIZED, "the token's iss is not the one configured");
    if (audience != NULL && !includes(json_object_get(claims, "aud"), audience))
        return error_set(error, STATUS_UNAUTHORIZED, "the token's aud is not the one configured");
    if (!json_is_number(expires))
        return error_set(error, STATUS_UNAUTHORIZED, "the token needs exp, as a number");
    if (not_before != NULL && !json_is_number(not_before))
        return error_set(error, STATUS_UNAUTHORIZED, "the token's nbf is not a number");
    if (!json_is_string(subject))
        return error_set(error, STATUS_UNAUTHORIZED, "the token needs sub, as a string");
    if (!name_check("the token's sub", json_string_value(subject), json_string_length(subject),
                    USER_NAME_MAX, error)) {
        error->status = STATUS_UNAUTHORIZED;
        return false;
    }

    *token = (struct user_token){
        .scopes = scopes_of(json_object_get(claims, "scope")),
        .not_before = json_number_value(not_before),
        .expires = json_number_value(expires),
    };
    memcpy(token->user, json_string_value(subject), json_string_length(subject));
    return true;
}

bool user_token_verify(struct user_token *token, const struct settings *settings, const char *text,
                       size_t size, struct error *error)
{
    if (size > TOKEN_SIZE_MAX)
        return error_set(error, STATUS_UNAUTHORIZED, "the token is over %d bytes", TOKEN_SIZE_MAX);
    const struct string_list *secrets = &settings->auth.jwt_secrets;
    char *string = mem_copy(text, size);
    json_t *claims = NULL;
    for (size_t i = 0; i < secrets->count && claims == NULL; i++)
        claims = claims_under(secrets->items[i], string);
    free(string);
    if (claims == NULL)
        return error_set(error, STATUS_UNAUTHORIZED,
                         "the token is neither a server key nor a JWT with a valid HS256 signature "
                         "and a typ, if any, of JWT");
    bool valid = read_claims(token, settings, claims, error);
    json_decref(claims);
    return valid;
}

bool user_token_check_time(const struct user_token *token, int64_t now_ms, struct error *error)
{
    double now = (double)now_ms / 1000;
    if (now >= token->expires)
        return error_set(error, STATUS_UNAUTHORIZED, "the token has expired");
    if (now < token->not_before)
        return error_set(error, STATUS_UNAUTHORIZED, "the token is not valid yet (nbf)");
    return true;
}
