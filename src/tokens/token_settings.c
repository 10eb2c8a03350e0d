#include "tokens/token_settings.h"

#include "base/settings_doubt.h"
#include "feed/scope.h"
#include "tokens/key_source.h"

bool token_settings_check(struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    const char *url = settings->auth.jwks_url;
    if (url != NULL && !key_source_is_safe(url))
        settings_add_mistake(settings, path, mistakes, "auth.jwks_url",
                             "must start with https://, or with http:// for a host on loopback");
    if (url != NULL && (settings->auth.jwt_issuer == NULL || settings->auth.jwt_audience == NULL))
        settings_add_mistake(
            settings, path, mistakes, "auth.jwks_url",
            "needs auth.jwt_issuer and auth.jwt_audience, since a provider signs the "
            "tokens of other apps too");
    unsigned scopes;
    if (settings->auth.default_scope != NULL &&
        (!scope_parse(settings->auth.default_scope, &scopes) || (scopes & SCOPE_MODERATE)))
        settings_add_mistake(settings, path, mistakes, "auth.default_scope",
                             "must be a list of read, react, graph and post");
    return mistakes->size == before;
}
