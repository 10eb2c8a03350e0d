/* The versions of the live settings. A result must live until `done`. */
#pragma once

#include "store/pg/store.h"

struct history_entry {
    int64_t version;
    int64_t changed_ms;
    const char *changed_by;
    const char *action;
    struct live_settings live; /* the values in force */
    struct live_settings file; /* what the file said at the last reload */
};

struct history {
    struct history_entry *entries; /* newest first; there is at least one */
    size_t count;
    PGresult *rows; /* holds the strings */
};

/*
 * The newest `limit` versions. A setting that a version is too old to name is as in `defaults`.
 * Either way the caller ends with history_fini().
 */
void history_read(struct store *store, int64_t limit, const struct live_settings *defaults,
                  struct history *history, done_fn *done, void *context);
void history_fini(struct history *history);

/* Puts `entry` in force. STATUS_CONFLICT if someone else has added its version first. */
void history_add(struct store *store, const struct history_entry *entry, done_fn *done,
                 void *context);
