/* The versions of the live settings, as tools read and add them. These calls wait. */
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
bool history_read(struct store *store, int64_t limit, const struct live_settings *defaults,
                  struct history *history, struct error *error);
void history_fini(struct history *history);

/* Puts `entry` in force. STATUS_CONFLICT if someone else has added its version first. */
bool history_add(struct store *store, const struct history_entry *entry, struct error *error);

/* What a threshold means for the graph as it is, with the posts so far as the measure of traffic.
 */
struct threshold_cost {
    int64_t pulled_authors;
    int64_t pulled_follows; /* the followers of those authors, added up */
    int64_t posts;
    int64_t deliveries; /* of those posts, to every follower of an author who is pushed */
};

/* Reads every user on every server. */
bool threshold_cost_read(struct store *store, int64_t threshold, struct threshold_cost *cost,
                         struct error *error);
