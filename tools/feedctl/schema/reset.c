#include "store/admin/reset.h"

#include "feedctl/check/drain.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "store/admin/repair.h"

enum {
    QUERY_TIMEOUT_MS = 600000,
    DRAIN_TIMEOUT_MS = 3000,
};

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    if (!ctl->settings.admin.allow_reset)
        return error_set(error, STATUS_FORBIDDEN,
                         "this installation cannot be reset, since admin.allow_reset is not set");
    if (command_line_option(&ctl->line, "yes") == NULL)
        return error_set(error, STATUS_INVALID,
                         "this deletes every user, post and relation; add --yes to go on");
    if (!take_admin_lock(ops, error))
        return false;

    /* So that no job which is under way writes afterwards. What cannot be drained goes anyway. */
    drain_backlog(ctl, DRAIN_TIMEOUT_MS, &(struct error){0});
    if (!reset_data(ops->store, error) || !repair_invalidate_caches(ops->store, error) ||
        !wait_for_catch_up(ops, error))
        return false;
    if (ctl->line.json)
        terminal_json(json_pack("{s:b}", "empty", true));
    else
        terminal_line(stdout, "the installation is empty");
    return true;
}

const struct command reset_command = {
    .name = "reset",
    .summary = "delete all users' data from a test installation, while it runs",
    .options = {{"yes", NULL, "confirm it"}},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "nats admin.allow_reset",
    .run = run,
};
