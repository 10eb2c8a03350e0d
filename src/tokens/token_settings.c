#include "tokens/token_settings.h"

#include "base/settings_doubt.h"
#include "feed/scope.h"
#include "tokens/key_source.h"

static void add_mistake(struct settings *settings, const char *path, struct buf *mistakes,
                        const char *key, const char *cause)
{
    if (settings_line(settings, key) > 0)
        buf_printf(mistakes, "%s:%d: ", ERROR(STATUS_INVALID, "%s", path)->detail,
                   settings_line(settings, key));
    buf_printf(mistakes, "%s %s\n", key, cause);
    settings_doubt(settings, key);
}

bool token_settings_check(struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    const char *url = settings->auth.jwks_url;
    if (url != NULL && !key_source_is_safe(url))
        add_mistake(settings, path, mistakes, "auth.jwks_url",
                    "must start with https://, or with http:// for a host on loopback");
    if (url != NULL && (settings->auth.jwt_issuer == NULL || settings->auth.jwt_audience == NULL))
        add_mistake(settings, path, mistakes, "auth.jwks_url",
                    "needs auth.jwt_issuer and auth.jwt_audience, since a provider signs the "
                    "tokens of other apps too");
    if (settings->auth.default_scope != NULL &&
        !scope_parse(settings->auth.default_scope, &(unsigned){0}))
        add_mistake(settings, path, mistakes, "auth.default_scope",
                    "must be a list of " SCOPE_NAMES);
    return mistakes->size == before;
}
