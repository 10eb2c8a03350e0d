#pragma once

#include "feedctl/cli/ctl.h"

/* Waits until all that was accepted before is delivered. STATUS_OVERLOADED if time runs out. */
bool drain_backlog(struct ctl *ctl, int64_t timeout_ms, struct error *error);
