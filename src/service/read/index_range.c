#include "service/read/index_range.h"

#include <sys/param.h>

enum {
    IDS_LEAST = 2500, /* whatever the cap is; enough for any count of unread posts */
    IDS_MOST = 25000, /* each addition copies them */
};

/* Unlike the key of the follow set. */
static int64_t key_of(int64_t key)
{
    return ~key;
}

struct cached_range *index_range_find(struct process *process, int64_t key)
{
    return cache_find(process->readers, key_of(key));
}

static struct cached_range *joined(const struct id_range *old, const struct id_range *read)
{
    struct cached_range *both =
        cached_new(sizeof *both + (old->ids.count + read->ids.count) * sizeof(int64_t));
    both->range = id_ranges_join(old, read, both->storage);
    return both;
}

void index_range_add(struct process *process, int64_t key, const struct view_state *view,
                     const struct window *window, const struct id_list *list)
{
    struct id_range read = {list->floor, MIN(window->before - 1, view->settled), list->ids};
    if (read.top <= read.floor)
        return;
    struct cached_range *old = index_range_find(process, key);
    size_t most = (size_t)MAX(IDS_LEAST, MIN(2 * view->live.timeline_cap, IDS_MOST));
    bool is_full = old != NULL && old->range.ids.count >= most;

    /* A full range gives way only to a newer one, so a very deep scroll displaces nothing. */
    if (!is_full || read.top > old->range.top) {
        struct id_range nothing = {read.floor, read.floor, {0}};
        bool joins = old != NULL && !is_full && id_ranges_touch(&old->range, &read);
        struct cached_range *range = joined(joins ? &old->range : &nothing, &read);
        cache_put(process->readers, key_of(key), range);
        cached_release(range);
    }
    cached_release(old);
}
