#include "feed/reader_state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* How many entries have a lower key. */
static size_t rank_of(const struct reader_state *state, int64_t key)
{
    size_t low = 0;
    for (size_t high = state->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (state->entries[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct reader_entry entry_at(const struct reader_state *state, size_t at, int64_t key)
{
    if (at < state->count && state->entries[at].key == key)
        return state->entries[at];
    return (struct reader_entry){key, 0, key > state->floor ? 0 : READER_NOT_LOADED, 0};
}

static struct reader_entry *entry_for(struct reader_state *state, int64_t key)
{
    size_t at = rank_of(state, key);
    struct reader_entry *entry = &state->entries[at];
    if (at == state->count || entry->key != key) {
        struct reader_entry blank = entry_at(state, at, key);
        memmove(entry + 1, entry, (state->count++ - at) * sizeof *entry);
        *entry = blank;
    }
    return entry;
}

bool reader_state_find(const struct reader_state *state, int64_t key, struct reader_entry *entry)
{
    *entry = entry_at(state, rank_of(state, key), key);
    return entry->repost != READER_NOT_LOADED;
}

bool reader_state_has(const struct reader_state *state, struct reader_change change)
{
    struct reader_entry entry;
    reader_state_find(state, change.key, &entry);
    return llabs(entry.value) >= llabs(change.value);
}

void reader_state_change(struct reader_state *state, struct reader_change change)
{
    if (!reader_state_has(state, change))
        entry_for(state, change.key)->value = change.value;
}

void reader_state_learn(struct reader_state *state, struct reader_entry loaded)
{
    struct reader_entry *entry = entry_for(state, loaded.key);
    entry->repost = loaded.repost;
    entry->choices = loaded.choices;
    reader_state_change(state, (struct reader_change){loaded.key, loaded.value});
}

/* A full list may have been cut at its last post. */
static int64_t floor_of(const struct numbers *pairs)
{
    return pairs->count / 2 == RECENT_REACTIONS ? pairs->items[pairs->count - 2] : 0;
}

void reader_state_init(struct reader_state *state, const struct recent_reactions *recent)
{
    state->floor = MAX(floor_of(&recent->likes), floor_of(&recent->reposts));
    state->floor = MAX(state->floor, floor_of(&recent->choices));
    state->count = 0;
    const int64_t *likes = recent->likes.items;
    const int64_t *reposts = recent->reposts.items;
    for (size_t i = recent->likes.count; i >= 2; i -= 2)
        if (likes[i - 2] > state->floor)
            entry_for(state, likes[i - 2])->value = likes[i - 1];
    for (size_t i = recent->reposts.count; i >= 2; i -= 2) /* so the newest of several stays */
        if (reposts[i - 2] > state->floor)
            entry_for(state, reposts[i - 2])->repost = reposts[i - 1];
    const int64_t *choices = recent->choices.items;
    for (size_t i = recent->choices.count; i >= 2; i -= 2)
        if (choices[i - 2] > state->floor)
            entry_for(state, choices[i - 2])->choices |= choices[i - 1];
}

void recent_reactions_fini(struct recent_reactions *recent)
{
    numbers_fini(&recent->likes);
    numbers_fini(&recent->reposts);
    numbers_fini(&recent->choices);
}
