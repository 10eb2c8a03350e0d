#pragma once

#include "feedctl/cli/ctl.h"

/* `feedctl verify --files`. */
bool verify_files(struct ctl *ctl, struct error *error);
