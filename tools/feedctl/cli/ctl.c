#include "feedctl/cli/ctl.h"

#include <stdlib.h>
#include <string.h>

#include "base/part.h"
#include "base/settings_doubt.h"
#include "base/settings_load.h"
#include "store/pg/conninfo.h"
#include "tokens/token_settings.h"

#define STORE_USES "servers postgres limits.rebuilds"

/* The settings cannot check connection strings themselves, since that takes libpq. */
static void check_servers(struct ctl *ctl, struct buf *mistakes)
{
    struct settings *settings = &ctl->settings;
    if (conninfo_check_all(settings, ctl->config_path, mistakes))
        return;
    for (size_t i = 0; i < settings->servers.count; i++) {
        const struct server_setting *server = &settings->servers.items[i];
        struct buf key = {0};
        buf_printf(&key, "servers.%s", server->name);
        if (!conninfo_check(key.data, server->conninfo, &(struct error){0}))
            settings_doubt_entry(settings, key.data, server->conninfo);
        buf_fini(&key);
    }
}

static void print_mistakes(const struct buf *mistakes, const char *prefix)
{
    for (size_t at = 0, size; at < mistakes->size; at += size + 1) {
        size = strcspn(mistakes->data + at, "\n");
        terminal_line(stderr, "%s%.*s", prefix, (int)size, mistakes->data + at);
    }
}

/* Fails if a mistake puts in doubt one of the settings in `uses`, and only warns of any other. */
static bool load_settings(struct ctl *ctl, const char *uses, struct error *error)
{
    ctl->config_path = ctl->line.config != NULL ? ctl->line.config : getenv("FEEDD_CONFIG");
    if (ctl->config_path != NULL && ctl->config_path[0] == '\0')
        ctl->config_path = NULL;

    struct buf mistakes = {0};
    settings_load(&ctl->settings, ctl->config_path, NULL, &mistakes);
    if (ctl->config_path == NULL && ctl->settings.servers.count == 0) {
        buf_fini(&mistakes);
        return error_set(
            error, STATUS_INVALID,
            "name the settings file with --config or FEEDD_CONFIG, or give the settings "
            "in the environment, as FEEDD_SERVERS_PG0 and so on");
    }
    check_servers(ctl, &mistakes);
    token_settings_check(&ctl->settings, ctl->config_path, &mistakes);
    parts_check_settings(&ctl->settings, ctl->config_path, &mistakes);
    const char *in_doubt = settings_first_in_doubt(&ctl->settings, uses);
    print_mistakes(&mistakes, in_doubt != NULL ? "" : "feedctl: warning: ");
    buf_fini(&mistakes);
    if (ctl->config_path == NULL)
        ctl->config_path = "the defaults";
    if (in_doubt != NULL)
        return error_set(error, STATUS_INVALID,
                         "the settings are not valid, so nothing was done: a mistake may concern "
                         "%s, which `%s` uses",
                         in_doubt, ctl->line.command->name);
    ctl->live_fallback = settings_trusted_live(&ctl->settings);
    settings_confine(&ctl->settings, uses);
    return true;
}

bool ctl_init(struct ctl *ctl, struct error *error)
{
    const struct command *command = ctl->line.command;
    struct buf uses = {0};
    buf_printf(&uses, "%s %s", command->uses != NULL ? command->uses : "all",
               command->needs != NEEDS_SETTINGS ? STORE_USES : "");
    bool loaded = load_settings(ctl, uses.data, error);
    bool uses_redis = strstr(uses.data, "redis") != NULL || strncmp(uses.data, "all ", 4) == 0;
    buf_fini(&uses);
    if (!loaded)
        return false;
    if (command->needs == NEEDS_SETTINGS)
        return true;

    blocking_init(&ctl->ops, &ctl->settings);
    if (command->needs == NEEDS_CLUSTER &&
        (!load_cluster(&ctl->ops, error) || (uses_redis && !claim_namespace(&ctl->ops, error))))
        return false;
    if (command->query_timeout_ms > 0)
        set_query_timeout(&ctl->ops, command->query_timeout_ms);
    return true;
}

void ctl_fini(struct ctl *ctl)
{
    if (ctl->ops.loop != NULL)
        blocking_fini(&ctl->ops);
    settings_confine(&ctl->settings, "all");
    settings_fini(&ctl->settings);
}
