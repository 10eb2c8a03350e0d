#include "feedctl/cli/ctl.h"

#include <stdlib.h>

#include "store/pg/conninfo.h"

static bool load_settings(struct ctl *ctl, struct error *error)
{
    ctl->config_path = ctl->line.config != NULL ? ctl->line.config : getenv("FEEDD_CONFIG");
    if (ctl->config_path == NULL || ctl->config_path[0] == '\0')
        return error_set(error, STATUS_INVALID,
                         "name the settings file with --config or FEEDD_CONFIG");

    struct buf mistakes = {0};
    bool valid = settings_load(&ctl->settings, ctl->config_path, NULL, &mistakes);
    if (conninfo_check_all(&ctl->settings, ctl->config_path, &mistakes) && valid)
        return true;
    fputs(mistakes.data, stderr);
    buf_fini(&mistakes);
    return error_set(error, STATUS_INVALID, "the settings are not valid, so nothing was done");
}

bool ctl_init(struct ctl *ctl, struct error *error)
{
    const struct command *command = ctl->line.command;
    if (!load_settings(ctl, error))
        return false;
    if (command->needs == NEEDS_SETTINGS)
        return true;

    ops_init(&ctl->ops, &ctl->settings, terminal_progress);
    if (command->needs == NEEDS_CLUSTER && !ops_load_cluster(&ctl->ops, error))
        return false;
    if (command->query_timeout_ms > 0)
        ops_set_query_timeout(&ctl->ops, command->query_timeout_ms);
    return true;
}

void ctl_fini(struct ctl *ctl)
{
    if (ctl->ops.loop != NULL)
        ops_fini(&ctl->ops);
    settings_fini(&ctl->settings);
}
