/* What a command works with. A command is a `struct command` that the table in main.c lists. */
#pragma once

#include "feedctl/cli/blocking.h"
#include "feedctl/cli/command.h"
#include "feedctl/cli/terminal.h"

struct ctl {
    struct command_line line; /* the operands, the options and --json */
    const char *config_path;
    struct settings settings; /* a command may read only those that it `uses` */
    /* For a stored version that is older than a live setting. Any command may pass it on. */
    struct live_settings live_fallback;
    struct ops ops;
};

/* Makes ready what the command in `ctl->line` needs. Either way the caller ends with ctl_fini(). */
bool ctl_init(struct ctl *ctl, struct error *error);
void ctl_fini(struct ctl *ctl);
