#include "cache/view.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "feed/pulled.h"

struct view {
    pthread_rwlock_t lock;
    struct view_state state;
    struct numbers marked_users;
    struct pulled_index pulled;
};

struct view *view_new(size_t pulled_capacity)
{
    struct view *view = mem_new(sizeof *view);
    view->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    view->pulled.capacity = pulled_capacity;
    return view;
}

void view_free(struct view *view)
{
    numbers_fini(&view->marked_users);
    pulled_fini(&view->pulled);
    free(view);
}

struct view_state view_read_for(struct view *view, int64_t user, bool *marked)
{
    pthread_rwlock_rdlock(&view->lock);
    struct view_state state = view->state;
    *marked = state.all_marked || numbers_contain(&view->marked_users, user);
    pthread_rwlock_unlock(&view->lock);
    state.stale = !state.ready || clock_steady_us() - state.heard_us >= VIEW_STALE_US;
    return state;
}

struct view_state view_read(struct view *view)
{
    bool marked;
    return view_read_for(view, 0, &marked);
}

void view_publish(struct view *view, const struct view_state *state, struct numbers *marked_users)
{
    pthread_rwlock_wrlock(&view->lock);
    view->state = *state;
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

void view_merge_pulled(struct view *view, struct merge *merge, const struct numbers *authors,
                       int64_t built)
{
    pthread_rwlock_rdlock(&view->lock);
    pulled_merge(&view->pulled, merge, authors, built);
    pthread_rwlock_unlock(&view->lock);
}
