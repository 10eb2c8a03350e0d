/*
 * A mistake puts in doubt each setting that it may have been meant for, since that setting then has
 * another value than was intended. Work that uses none of those can go on.
 *
 * A selection is a list of words with spaces between them. Each is a key, a section such as "redis"
 * or "servers", "live" for the live settings, or "all".
 */
#pragma once

#include "base/settings.h"

void settings_doubt(struct settings *settings, const char *selection);

/* Adds a line to `mistakes`, in which `cause` follows the key, and doubts that setting. */
void settings_add_mistake(struct settings *settings, const char *path, struct buf *mistakes,
                          const char *key, const char *cause);

/* For an entry that was refused. `key` is as it was typed, in lower case, and may be unknown. */
void settings_doubt_entry(struct settings *settings, const char *key, const char *value);

/* A key or "servers"; NULL if none of the selection is in doubt. */
const char *settings_first_in_doubt(const struct settings *settings, const char *selection);

/* The live settings, with LIVE_IN_DOUBT for each one that is. */
struct live_settings settings_trusted_live(const struct settings *settings);

/*
 * Under ASan, makes it a fault to read a setting outside the selection, so that any test of the
 * work notices a selection that is too small. "all" lifts that, and must before settings_fini().
 */
void settings_confine(struct settings *settings, const char *selection);
