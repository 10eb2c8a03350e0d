#pragma once

#include "base/settings.h"

/* Checks the syntax of each line of [servers], and adds to `mistakes` as settings_load() does. */
bool conninfo_check_all(const struct settings *settings, const char *path, struct buf *mistakes);
