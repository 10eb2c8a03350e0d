/* `feedctl restrictions`, and the file that its --json output makes. */
#pragma once

#include "feedctl/cli/command.h"
#include "store/admin/restrictions.h"

#define RESTRICTIONS_OPTION                                                                        \
    {                                                                                              \
        "restrictions", "FILE", "erase and suspend again those in this `restrictions --json` list" \
    }

/* Adds those in the file of --restrictions, if one was given. It must be of this installation. */
bool restriction_list_load(const struct command_line *line, int64_t cluster_id,
                           struct restrictions *list, struct error *error);
