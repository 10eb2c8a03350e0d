/* How far a process has followed each server, and what all of them together vouch for. */
#pragma once

#include "cache/view.h"
#include "store/log/tick.h"

/* What a server's last whole tick gave. Zero is a server that has not been read. */
struct server_progress {
    bool synced;      /* under the present map */
    bool follows_log; /* from `clock` on */
    bool failing;
    bool listeners_lag;
    bool was_raised; /* since that tick */
    int64_t synced_us;
    int64_t clock;
    int64_t clock_moved_us; /* by a write */
    int64_t own_map_version;
    int64_t settled;
    int64_t backlog;
    int64_t oldest_open; /* or ID_MAX */
    struct numbers marked_users;
};

/* Once the caches have what the tick read. It takes the tick's marked users. */
void server_progress_record(struct server_progress *progress, struct tick *tick, int64_t sent_us);

/* Whether the tick's changes do not begin where the last one's ended. */
bool server_progress_has_gap(const struct server_progress *progress, const struct tick *tick);

/* Whether its clock holds back the settled point, and should be raised to `highest`. */
bool server_progress_lags(const struct server_progress *progress, int64_t highest, int64_t now_us);

/* Sets the state to the least that all the servers vouch for, and lists their marked users. */
void server_progress_combine(const struct server_progress *const servers[], size_t count,
                             struct view_state *state, struct numbers *marked_users);
