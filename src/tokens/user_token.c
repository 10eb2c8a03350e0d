#include "tokens/user_token.h"

#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

#include "feed/scope.h"

enum {
    TOKEN_SIZE_MAX = 8192
};

static bool check_signature(const struct jws *jws, const struct settings *settings,
                            struct key_watch *keys, struct error *error)
{
    if (keys != NULL && strcmp(jws->algorithm, "HS256") != 0)
        return key_watch_check(keys, jws, error);
    for (size_t i = 0; i < settings->auth.jwt_secrets.count; i++)
        if (jws_is_signed_with_secret(jws, settings->auth.jwt_secrets.items[i]))
            return true;
    return error_set(error, STATUS_UNAUTHORIZED,
                     "the token has no valid HS256 signature by one of auth.jwt_secrets%s",
                     keys == NULL ? ", and auth.jwks_url is not set" : "");
}

/* A provider signs other things with the same keys, such as the news of a logout. */
static bool check_header(const json_t *header, struct error *error)
{
    const json_t *type = json_object_get(header, "typ");
    const char *name = type == NULL ? "JWT" : json_is_string(type) ? json_string_value(type) : "";
    if (strncasecmp(name, "application/", strlen("application/")) == 0)
        name += strlen("application/");
    if (strcasecmp(name, "JWT") != 0 && strcasecmp(name, "at+jwt") != 0)
        return error_set(error, STATUS_UNAUTHORIZED, "the token's typ is neither JWT nor at+jwt");
    return json_object_get(header, "crit") == NULL ||
           error_set(error, STATUS_UNAUTHORIZED, "the token's crit names an unknown extension");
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

static bool check_parties(const json_t *claims, const struct settings *settings,
                          struct error *error)
{
    const char *issuer = settings->auth.jwt_issuer;
    const char *audience = settings->auth.jwt_audience;
    const json_t *named = json_object_get(claims, "aud");
    if (issuer != NULL && !equals(json_object_get(claims, "iss"), issuer))
        return error_set(error, STATUS_UNAUTHORIZED, "the token's iss is not the one configured");
    if (audience == NULL && named != NULL)
        return error_set(error, STATUS_UNAUTHORIZED,
                         "the token has an aud, and auth.jwt_audience is not set");
    return audience == NULL || includes(named, audience) ||
           error_set(error, STATUS_UNAUTHORIZED, "the token's aud is not the one configured");
}

static bool read_times(struct user_token *token, const json_t *claims, int64_t leeway_ms,
                       struct error *error)
{
    const json_t *expires = json_object_get(claims, "exp");
    const json_t *starts = json_object_get(claims, "nbf");
    const json_t *issued = json_object_get(claims, "iat");
    if (!json_is_number(expires))
        return error_set(error, STATUS_UNAUTHORIZED, "the token needs exp, as a number");
    if (starts != NULL && !json_is_number(starts))
        return error_set(error, STATUS_UNAUTHORIZED, "the token's nbf is not a number");
    token->expires = json_number_value(expires);
    token->not_before =
        MAX(json_number_value(starts), json_number_value(issued)) - (double)leeway_ms / 1000;
    return true;
}

static bool read_subject(struct user_token *token, const json_t *subject, struct error *error)
{
    if (json_is_integer(subject)) {
        snprintf(token->user, sizeof token->user, "%" JSON_INTEGER_FORMAT,
                 json_integer_value(subject));
        return true;
    }
    if (!json_is_string(subject))
        return error_set(error, STATUS_UNAUTHORIZED,
                         "the token needs sub, as a string or an integer");
    if (!name_check("the token's sub", json_string_value(subject), json_string_length(subject),
                    USER_NAME_MAX, error)) {
        error->status = STATUS_UNAUTHORIZED;
        return false;
    }
    memcpy(token->user, json_string_value(subject), json_string_length(subject));
    return true;
}

/* Words that mean nothing here are passed over: the app's tokens may serve other services too. */
static unsigned scopes_in(const char *words)
{
    unsigned scopes = 0;
    if (words != NULL)
        scope_parse(words, &scopes);
    return scopes;
}

static unsigned scopes_of(const json_t *claim)
{
    unsigned scopes = scopes_in(json_string_value(claim));
    for (size_t i = 0; i < json_array_size(claim); i++)
        scopes |= scopes_in(json_string_value(json_array_get(claim, i)));
    return scopes;
}

static bool read_claims(struct user_token *token, const struct settings *settings,
                        const json_t *claims, struct error *error)
{
    if (claims == NULL)
        return error_set(error, STATUS_UNAUTHORIZED, "the token's claims are not a JSON object");
    const json_t *scope = json_object_get(claims, "scope");
    *token = (struct user_token){
        .scopes = scopes_of(scope != NULL ? scope : json_object_get(claims, "scp"))};
    if (token->scopes == 0)
        token->scopes = scopes_in(settings->auth.default_scope);
    return check_parties(claims, settings, error) &&
           read_times(token, claims, settings->auth.leeway_ms, error) &&
           read_subject(token, json_object_get(claims, "sub"), error);
}

bool user_token_verify(struct user_token *token, const struct settings *settings,
                       struct key_watch *keys, const char *text, size_t size, struct error *error)
{
    if (size > TOKEN_SIZE_MAX)
        return error_set(error, STATUS_UNAUTHORIZED, "the token is over %d bytes", TOKEN_SIZE_MAX);
    struct jws jws;
    bool valid =
        jws_init(&jws, text, size) ||
        error_set(error, STATUS_UNAUTHORIZED, "the token is neither a server key nor a JWT");
    valid =
        valid && check_header(jws.header, error) && check_signature(&jws, settings, keys, error);
    json_t *claims = valid ? jws_claims(&jws) : NULL;
    valid = valid && read_claims(token, settings, claims, error);
    json_decref(claims);
    jws_fini(&jws);
    return valid;
}

bool user_token_check_time(const struct user_token *token, int64_t now_ms, struct error *error)
{
    double now = (double)now_ms / 1000;
    if (now >= token->expires)
        return error_set(error, STATUS_UNAUTHORIZED, "the token has expired");
    if (now < token->not_before)
        return error_set(error, STATUS_UNAUTHORIZED,
                         "the token is not valid yet: its nbf or iat is ahead by over auth.leeway");
    return true;
}
