#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/scope.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "tokens/jws.h"

static const struct quantity_range ttl_range = {QUANTITY_DURATION, 1000, INT64_C(3650) * 86400000};

/* Tokens have spaces between scopes, where people also type commas. Free the text. */
static char *scope_words(const struct ctl *ctl)
{
    const char *given = command_line_option(&ctl->line, "scope");
    char *words = mem_copy_string(given != NULL ? given : "read");
    for (char *comma = words; (comma = strchr(comma, ',')) != NULL;)
        *comma = ' ';
    return words;
}

static void print_token(const struct ctl *ctl, const char *user, const char *scope, int64_t ttl_ms)
{
    const struct settings *settings = &ctl->settings;
    json_int_t expires = (clock_wall_ms() + ttl_ms + 999) / 1000;
    json_t *claims =
        json_pack("{s:s, s:s, s:I, s:s*, s:s*}", "sub", user, "scope", scope, "exp", expires, "iss",
                  settings->auth.jwt_issuer, "aud", settings->auth.jwt_audience);
    char *token = jws_sign(claims, settings->auth.jwt_secrets.items[0]);
    json_decref(claims);
    if (ctl->line.json)
        terminal_json(json_pack("{s:s, s:s}", "token", token, "expires_at",
                                timestamp_format(expires * 1000).text));
    else
        terminal_line(stdout, "%s", token);
    free(token);
}

static bool run(struct ctl *ctl, struct error *error)
{
    const char *user = ctl->line.operands[0];
    int64_t ttl_ms = 3600000;
    if (!name_check("the user id", user, strlen(user), USER_NAME_MAX, error) ||
        !command_line_quantity(&ctl->line, "ttl", ttl_range, &ttl_ms, error))
        return false;
    if (ctl->settings.auth.jwt_secrets.count == 0)
        return error_set(error, STATUS_INVALID, "auth.jwt_secrets is not set, so nothing can sign");

    char *scope = scope_words(ctl);
    unsigned scopes;
    bool known = scope_parse(scope, &scopes) && scopes != 0;
    if (known)
        print_token(ctl, user, scope, ttl_ms);
    else
        error_format(error, STATUS_INVALID, "--scope: \"%s\" is not a list of " SCOPE_NAMES, scope);
    free(scope);
    return known;
}

const struct command token_command = {
    .name = "token",
    .operands = "USER",
    .summary = "print a JWT that acts for one user",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{"scope", "LIST", "any of " SCOPE_NAMES "; read unless given"},
                {"ttl", "DURATION", "how long it is valid; 1h unless given"}},
    .needs = NEEDS_SETTINGS,
    .uses = "auth.jwt_secrets auth.jwt_issuer auth.jwt_audience",
    .run = run,
};
