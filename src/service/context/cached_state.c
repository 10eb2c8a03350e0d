#include "service/context/cached_state.h"

enum {
    ENTRIES_MAX = 4096, /* each change copies them, so a larger state starts again */
};

static struct cached_state *allocate(size_t capacity, int64_t build_id, int64_t journal_count)
{
    struct cached_state *copy = cached_new(sizeof *copy + capacity * sizeof *copy->storage);
    copy->build_id = build_id;
    copy->journal_count = journal_count;
    copy->state.entries = copy->storage;
    return copy;
}

struct cached_state *cached_state_new(const struct recent_reactions *recent,
                                      const struct timeline *timeline, uint64_t kinds_hash)
{
    size_t pairs = (recent->likes.count + recent->reposts.count + recent->choices.count) / 2;
    struct cached_state *copy = allocate(pairs, timeline->build_id, timeline->journal.count);
    copy->kinds_hash = kinds_hash;
    reader_state_init(&copy->state, recent);
    return copy;
}

struct cached_state *cached_state_copy(const struct cached_state *old, size_t more)
{
    struct cached_state *copy =
        allocate(old->state.count + more, old->build_id, old->journal_count);
    copy->kinds_hash = old->kinds_hash;
    copy->state.floor = old->state.floor;
    copy->state.count = old->state.count;
    memcpy(copy->storage, old->storage, old->state.count * sizeof *old->storage);
    return copy;
}

struct cached_state *cached_state_catch_up(struct cached_state *old,
                                           const struct timeline *timeline)
{
    if (old == NULL || old->build_id != timeline->build_id || old->state.count > ENTRIES_MAX)
        return NULL;
    const struct journal *journal = &timeline->journal;
    int64_t missed = journal->count - old->journal_count;
    if (missed <= 0)
        return cached_hold(old);
    if (missed > JOURNAL_SIZE)
        return NULL;
    for (int64_t i = 0; i < missed; i++)
        if (journal->latest[i].key == READER_RELOAD)
            return NULL;

    struct cached_state *copy = cached_state_copy(old, (size_t)missed);
    copy->journal_count = journal->count;
    for (int64_t i = 0; i < missed; i++)
        reader_state_change(&copy->state, journal->latest[i]);
    return copy;
}

static void *with_change(void *value, const void *logged)
{
    struct cached_state *old = value;
    const struct reader_change *change = logged;
    if (change->key == READER_RELOAD || old->state.count > ENTRIES_MAX)
        return NULL;
    if (reader_state_has(&old->state, *change))
        return old;
    struct cached_state *copy = cached_state_copy(old, 1);
    reader_state_change(&copy->state, *change);
    return copy;
}

void cached_state_update(struct cache *states, int64_t user, struct reader_change change)
{
    cache_update(states, user, with_change, &change);
}
