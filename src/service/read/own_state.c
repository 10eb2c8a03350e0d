#include "service/read/own_state.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "store/data/reactions.h"

struct load {
    struct own_state *own;
    const struct timeline *timeline;
    uint64_t kinds_hash;
    struct recent_reactions recent;
    done_fn *done;
    void *context;
};

/* Takes over `copy`. A change that was logged meanwhile may be missing from it, and keeps it out.
 */
static void keep(struct own_state *own, struct cached_state *copy)
{
    cached_release(own->copy);
    own->copy = copy;
    cache_replace_unless_invalidated(own->cache, own->user, copy, own->invalidations);
}

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    if (error == NULL)
        keep(load->own, cached_state_new(&load->recent, load->timeline, load->kinds_hash));
    load->done(load->context, error);
    recent_reactions_fini(&load->recent);
    free(load);
}

void own_state_open(struct service *service, struct own_state *own, int64_t user,
                    const struct timeline *timeline, const struct words *kinds, done_fn *done,
                    void *context)
{
    own->cache = service->process->reader_states;
    own->user = user;
    own->invalidations = cache_invalidations(own->cache);
    struct cached_state *found = cache_find(own->cache, user);
    uint64_t kinds_hash = XXH3_64bits(kinds->text, strlen(kinds->text));
    bool has_same_kinds = found != NULL && found->kinds_hash == kinds_hash;
    struct cached_state *copy = has_same_kinds ? cached_state_catch_up(found, timeline) : NULL;
    bool unchanged = copy == found;
    cached_release(found);
    if (copy == NULL) {
        struct load *load = mem_new(sizeof *load);
        *load = (struct load){own, timeline, kinds_hash, .done = done, .context = context};
        reactions_load_recent(service->store, user, kinds, &load->recent, on_loaded, load);
        return;
    }
    if (unchanged)
        own->copy = copy;
    else
        keep(own, copy);
    done(context, NULL);
}

bool own_state_find(const struct own_state *own, int64_t key, struct reader_entry *entry)
{
    *entry = (struct reader_entry){.key = key};
    return own->copy != NULL && reader_state_find(&own->copy->state, key, entry);
}

void own_state_learn(struct own_state *own, const struct reader_entry *entries, size_t count)
{
    if (own->copy == NULL)
        return;
    struct cached_state *copy = cached_state_copy(own->copy, count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].key != 0)
            reader_state_learn(&copy->state, entries[i]);
    keep(own, copy);
}

void own_state_fini(struct own_state *own)
{
    cached_release(own->copy);
    own->copy = NULL;
}
