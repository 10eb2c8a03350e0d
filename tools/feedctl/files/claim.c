#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "files/ownership.h"

static bool run(struct ctl *ctl, struct error *error)
{
    if (ctl->settings.files.store == NULL)
        return error_set(error, STATUS_INVALID, "this needs files.store");
    if (command_line_option(&ctl->line, "yes") == NULL)
        return error_set(error, STATUS_INVALID,
                         "on a copy that shares the original's files.store, this destroys the "
                         "original's files; add --yes to go on");
    if (!WAIT_FOR(ctl->ops.loop, error, ownership_claim, ctl->ops.store))
        return false;
    if (ctl->line.json)
        terminal_json(json_pack("{s:b}", "claimed", true));
    else
        terminal_line(stdout, "this database owns the store of files");
    return true;
}

const struct command files_claim_command = {
    .name = "files claim",
    .summary = "let this database, and no copy of it, remove bytes from the store of files",
    .options = {{"yes", NULL, "confirm it"}},
    .uses = "files",
    .run = run,
};
