/* What the table of settings cannot check about [auth] by itself. */
#pragma once

#include "base/settings.h"

/* Adds to `mistakes`, and puts settings in doubt, as settings_load() does. */
bool token_settings_check(struct settings *settings, const char *path, struct buf *mistakes);
