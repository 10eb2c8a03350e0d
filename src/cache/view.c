#include "cache/view.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "feed/id.h"
#include "feed/pulled.h"

enum {
    RECENT_SHARE = 4 /* the index of recent posts is this much smaller than that of pulled ones */
};

struct view {
    pthread_rwlock_t lock;
    struct view_state state;
    struct numbers marked_users;
    struct pulled_index pulled;
    struct pulled_index recent;
    int64_t restarts;
    int64_t history_top;
    int64_t last_release;
    struct map user_states;
    atomic_bool has_user_states; /* spares the lock where all are active */
    _Atomic int64_t other_schema;
    _Atomic int64_t user_rate;
};

struct view *view_new(size_t pulled_capacity)
{
    struct view *view = mem_new(sizeof *view);
    view->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    view->pulled.capacity = pulled_capacity;
    view->recent.capacity = pulled_capacity / RECENT_SHARE;
    return view;
}

void view_free(struct view *view)
{
    numbers_fini(&view->marked_users);
    pulled_fini(&view->pulled);
    pulled_fini(&view->recent);
    map_fini(&view->user_states);
    free(view);
}

struct view_state view_read_for(struct view *view, int64_t user, bool *marked)
{
    pthread_rwlock_rdlock(&view->lock);
    struct view_state state = view->state;
    state.restarts = view->restarts;
    state.history_top = view->history_top >= view->recent.floor ? view->history_top : 0;
    state.last_release = view->last_release;
    *marked = state.all_marked || numbers_contain(&view->marked_users, user);
    pthread_rwlock_unlock(&view->lock);
    state.stale = !state.ready || view->other_schema != 0 ||
                  clock_steady_us() - state.synced_us >= VIEW_STALE_US;
    return state;
}

struct view_state view_read(struct view *view)
{
    bool marked;
    return view_read_for(view, 0, &marked);
}

int64_t view_user_rate(struct view *view)
{
    return view->user_rate;
}

int64_t view_other_schema(struct view *view)
{
    return view->other_schema;
}

void view_set_other_schema(struct view *view, int64_t version)
{
    view->other_schema = version;
}

int64_t view_lag_ms(const struct view_state *state)
{
    return state->ready ? MAX(clock_wall_ms() - id_time_ms(state->oldest_open), 0) : 0;
}

void view_publish(struct view *view, const struct view_state *state, struct numbers *marked_users)
{
    pthread_rwlock_wrlock(&view->lock);
    view->state = *state;
    view->user_rate = state->live.user_rate;
    if (view->history_top == 0 || view->history_top < view->recent.floor)
        view->history_top = state->settled;
    numbers_fini(&view->marked_users);
    view->marked_users = *marked_users;
    pthread_rwlock_unlock(&view->lock);
    *marked_users = (struct numbers){0};
}

void view_add_pulled(struct view *view, const struct numbers *pulled, int64_t floor)
{
    pthread_rwlock_wrlock(&view->lock);
    pulled_raise_floor(&view->pulled, floor);
    for (size_t i = 0; i + 1 < pulled->count; i += 2)
        pulled_add(&view->pulled, pulled->items[i], pulled->items[i + 1]);
    pthread_rwlock_unlock(&view->lock);
}

void view_add_recent(struct view *view, const struct numbers *recent)
{
    pthread_rwlock_wrlock(&view->lock);
    for (size_t i = 0; i + 1 < recent->count; i += 2)
        pulled_add(&view->recent, recent->items[i], recent->items[i + 1]);
    pthread_rwlock_unlock(&view->lock);
}

void view_restart_recent(struct view *view, int64_t floor)
{
    pthread_rwlock_wrlock(&view->lock);
    pulled_raise_floor(&view->recent, floor);
    view->restarts++;
    view->history_top = 0;
    pthread_rwlock_unlock(&view->lock);
}

void view_note_release(struct view *view, int64_t id)
{
    pthread_rwlock_wrlock(&view->lock);
    view->last_release = MAX(view->last_release, id);
    pthread_rwlock_unlock(&view->lock);
}

size_t view_index_bytes(struct view *view)
{
    pthread_rwlock_rdlock(&view->lock);
    size_t bytes = pulled_bytes(&view->pulled) + pulled_bytes(&view->recent);
    pthread_rwlock_unlock(&view->lock);
    return bytes;
}

static void merge_from(struct view *view, const struct pulled_index *index, struct merge *merge,
                       const struct feed *feed, int64_t built)
{
    int64_t only = feed->only;
    pthread_rwlock_rdlock(&view->lock);
    pulled_merge(index, merge, &feed->authors, built);
    pulled_merge(index, merge, only != 0 ? &(struct numbers){&only, 1, 0} : &feed->sources, built);
    pthread_rwlock_unlock(&view->lock);
}

void view_merge(struct view *view, struct merge *merge, const struct feed *feed, int64_t built)
{
    merge_from(view, feed->kind == FEED_HOME ? &view->pulled : &view->recent, merge, feed, built);
}

void view_merge_recent(struct view *view, struct merge *merge, const struct feed *feed,
                       int64_t above)
{
    merge_from(view, &view->recent, merge, feed, above);
}

enum user_state view_user_state(struct view *view, int64_t user)
{
    if (!view->has_user_states)
        return USER_ACTIVE;
    pthread_rwlock_rdlock(&view->lock);
    const enum user_state *state = map_get(&view->user_states, user);
    pthread_rwlock_unlock(&view->lock);
    return state != NULL ? *state : USER_ACTIVE;
}

int64_t view_leave_out_suspended(struct view *view, const struct numbers *authors, int64_t reader,
                                 struct numbers *others)
{
    if (!view->has_user_states)
        return 0;
    int64_t hash = 0; /* users' numbers are keyed hashes already */
    pthread_rwlock_rdlock(&view->lock);
    for (size_t i = 0; i < authors->count; i++) {
        int64_t author = authors->items[i];
        const enum user_state *state = map_get(&view->user_states, author);
        if (state != NULL && *state == USER_SUSPENDED && author != reader)
            hash ^= author;
        else
            numbers_add(others, author);
    }
    pthread_rwlock_unlock(&view->lock);
    return hash;
}

static void set_user_state(struct map *states, int64_t user, enum user_state state)
{
    static enum user_state suspended = USER_SUSPENDED;
    static enum user_state erasing = USER_ERASING;
    if (state == suspended || state == erasing)
        map_set(states, user, state == suspended ? &suspended : &erasing);
    else
        map_remove(states, user);
}

void view_set_user_state(struct view *view, int64_t user, enum user_state state)
{
    pthread_rwlock_wrlock(&view->lock);
    set_user_state(&view->user_states, user, state);
    view->has_user_states = view->user_states.count > 0;
    pthread_rwlock_unlock(&view->lock);
}

void view_load_user_states(struct view *view, const bool shards[SHARD_COUNT],
                           const struct numbers *states)
{
    struct map loaded = {0};
    for (size_t i = 0; i + 1 < states->count; i += 2)
        set_user_state(&loaded, states->items[i], (enum user_state)states->items[i + 1]);

    pthread_rwlock_wrlock(&view->lock);
    struct map old = view->user_states;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].value != NULL && !shards[shard_of_user(old.slots[i].key)])
            map_set(&loaded, old.slots[i].key, old.slots[i].value);
    view->user_states = loaded;
    view->has_user_states = loaded.count > 0;
    pthread_rwlock_unlock(&view->lock);
    map_fini(&old);
}
