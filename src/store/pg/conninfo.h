#pragma once

#include "base/settings.h"

/* The server's line of [servers], or else what the shard map has `stored`. NULL if neither. */
const char *conninfo_choose(const struct settings *settings, const char *name, const char *stored,
                            struct error *error);

/* The error names `key`, and does not quote the string. */
bool conninfo_check(const char *key, const char *conninfo, struct error *error);

/* Checks the syntax of each line of [servers], and adds to `mistakes` as settings_load() does. */
bool conninfo_check_all(const struct settings *settings, const char *path, struct buf *mistakes);
