/* Loads the settings from the file, the environment and the command line, and checks them. */
#pragma once

#include "base/buf.h"
#include "base/settings.h"

/*
 * Loads the defaults, then the file at `path`, then the environment (FEEDD_SECTION_KEY), then
 * `overrides` ("section.key=value"). `path` and `overrides` may be NULL. On failure `mistakes` gets
 * one line for each mistake, which names its place, and settings_first_in_doubt() tells which
 * values cannot be trusted. Either way the caller ends with settings_fini().
 */
bool settings_load(struct settings *settings, const char *path, const struct string_list *overrides,
                   struct buf *mistakes);
void settings_fini(struct settings *settings);
