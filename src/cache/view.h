/* What this process has learned from its ticks. The ticker writes it, and every thread reads it. */
#pragma once

#include "base/settings.h"
#include "feed/feed.h"
#include "feed/merge.h"
#include "feed/shard.h"
#include "feed/user.h"

enum {
    /* A process that has not heard from a server for this long may have missed something. */
    VIEW_STALE_US = 1000 * 1000,
    /* So this long after a commit, each process either knows of it or calls its pages partial. */
    VIEW_SPREADS_MS = VIEW_STALE_US / 1000 + 50,
};

struct view_state {
    bool ready;         /* every server has been heard once; nothing else holds before that */
    bool failing;       /* the last tick of some server failed */
    bool listeners_lag; /* some part has not yet dealt with an act that is most of a second old */
    bool all_marked;    /* there are too many marked users to list */
    int64_t
        synced_us;    /* all that was committed before this moment, on the steady clock, is known */
    int64_t heard_us; /* the same for the server that was heard last */
    int64_t settled;  /* every commit up to this id has been delivered */
    int64_t backlog;  /* about how many rows the fullest outbox has */
    int64_t oldest_open;  /* the lowest id in any outbox, or ID_MAX */
    int64_t recovered_us; /* when a server last answered after a failure, or 0 */
    int64_t revived_us;   /* the same, after a time in which none answered */
    int64_t epoch;
    int64_t settings_version;
    struct live_settings live;
    /* These four are as of when it was read. */
    bool stale;       /* see VIEW_STALE_US */
    int64_t restarts; /* see view_restart_recent() */
    int64_t
        history_top; /* a settled id that seldom moves, above which all posts are recent; or 0 */
    int64_t last_release; /* no held post was released between this id and the settled point */
};

struct view;

struct view *view_new(size_t pulled_capacity);
void view_free(struct view *view);

struct view_state view_read(struct view *view);

/* That live setting alone, which every request needs, at no cost of a lock. */
int64_t view_user_rate(struct view *view);

/* The schema version of a server that has another than this program, or 0. The view is stale for as
 * long as there is one. */
int64_t view_other_schema(struct view *view);
void view_set_other_schema(struct view *view, int64_t version);

/* For how long the oldest write that is not delivered has been waiting. */
int64_t view_lag_ms(const struct view_state *state);

/* view_read(), and whether a step that would have changed this user's timeline is still owed. */
struct view_state view_read_for(struct view *view, int64_t user, bool *marked);

/* Takes over `marked_users`, which are sorted. Add what the state vouches for first. */
void view_publish(struct view *view, const struct view_state *state, struct numbers *marked_users);

/* `pulled` is author or source, id ...; it may lack posts up to `floor`. */
void view_add_pulled(struct view *view, const struct numbers *pulled, int64_t floor);

/* The same for all new posts, by author and by source, for the feeds that have no timeline. */
void view_add_recent(struct view *view, const struct numbers *recent);

/* Says that posts up to `floor` may have been missed, so that what was read of those feeds is void.
 */
void view_restart_recent(struct view *view, int64_t floor);

/* Says that a held post was released, at this id or before. */
void view_note_release(struct view *view, int64_t id);

/* Of both indexes. */
size_t view_index_bytes(struct view *view);

/* Adds the pulled posts of a home feed, or the recent ones of another. See pulled_merge(). */
void view_merge(struct view *view, struct merge *merge, const struct feed *feed, int64_t built);

/* Adds the recent posts of any feed, for a caller that has those up to `above` from elsewhere. */
void view_merge_recent(struct view *view, struct merge *merge, const struct feed *feed,
                       int64_t above);

/* Every suspended or erasing user is known, so that a warm page needs no query. Others read as
 * active. */
enum user_state view_user_state(struct view *view, int64_t user);

/*
 * Returns a hash of those of `authors`, other than `reader`, who are suspended, or 0 if none is. In
 * the first case it adds the rest to `others`.
 */
int64_t view_leave_out_suspended(struct view *view, const struct numbers *authors, int64_t reader,
                                 struct numbers *others);

void view_set_user_state(struct view *view, int64_t user, enum user_state state);

/* Replaces what is known of the users of some shards with `states`: user, state, user, state ... */
void view_load_user_states(struct view *view, const bool shards[SHARD_COUNT],
                           const struct numbers *states);
