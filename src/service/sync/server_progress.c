#include "service/sync/server_progress.h"

#include <sys/param.h>

#include "feed/id.h"
#include "feed/pace.h"

enum {
    CLOCK_LAG_MAX_MS = 2 * TICK_INTERVAL_MS,
    IDLE_US = TICK_INTERVAL_MS * 1000 / 2,
};

void server_progress_record(struct server_progress *progress, struct tick *tick, int64_t sent_us)
{
    progress->synced = true;
    progress->follows_log = true;
    progress->synced_us = sent_us;
    if (tick->clock != progress->clock && !progress->was_raised)
        progress->clock_moved_us = sent_us;
    progress->was_raised = false;
    progress->clock = tick->clock;
    progress->listeners_lag = tick->listeners_lag;
    progress->own_map_version = tick->own_map_version;
    progress->settled = id_settled_point(tick->clock, tick->oldest_open);
    progress->backlog = tick->oldest_open != 0 ? tick->outbox_rows : 0;
    progress->oldest_open = tick->oldest_open != 0 ? tick->oldest_open : ID_MAX;
    numbers_fini(&progress->marked_users);
    progress->marked_users = tick->marked_users;
    tick->marked_users = (struct numbers){0};
}

bool server_progress_has_gap(const struct server_progress *progress, const struct tick *tick)
{
    return !progress->follows_log || tick->log_floor > progress->clock ||
           tick->clock < progress->clock;
}

/* A server that is being written to keeps up by itself, unless its wall clock is behind. */
bool server_progress_lags(const struct server_progress *progress, int64_t highest, int64_t now_us)
{
    if (now_us - progress->clock_moved_us >= IDLE_US)
        return id_settled_point(progress->clock, 0) < highest;
    return id_time_ms(highest) - id_time_ms(progress->clock) > CLOCK_LAG_MAX_MS;
}

void server_progress_combine(const struct server_progress *const servers[], size_t count,
                             struct view_state *state, struct numbers *marked_users)
{
    state->failing = false;
    state->listeners_lag = false;
    state->all_marked = false;
    state->synced_us = INT64_MAX;
    state->settled = ID_MAX;
    state->backlog = 0;
    state->oldest_open = ID_MAX;
    for (size_t n = 0; n < count; n++) {
        const struct server_progress *server = servers[n];
        state->failing = state->failing || server->failing;
        state->listeners_lag = state->listeners_lag || server->listeners_lag;
        state->all_marked = state->all_marked || server->marked_users.count / 2 == TICK_MARKS_MAX;
        state->synced_us = MIN(state->synced_us, server->synced_us);
        state->heard_us = MAX(state->heard_us, server->synced_us);
        state->settled = MIN(state->settled, server->settled);
        state->backlog = MAX(state->backlog, server->backlog);
        state->oldest_open = MIN(state->oldest_open, server->oldest_open);
        for (size_t i = 0; i < server->marked_users.count; i++)
            numbers_add(marked_users, server->marked_users.items[i]);
    }
    numbers_sort(marked_users);
}
