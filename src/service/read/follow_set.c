#include "service/read/follow_set.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "feed/phrase.h"

static struct numbers copy_sorted(struct numbers *numbers, int64_t **storage)
{
    numbers_sort(numbers);
    return numbers_copy_into(numbers, storage);
}

static struct buf fold_lines(char *lines)
{
    struct buf folded = {0};
    buf_add_string(&folded, "");
    for (const char *line; (line = strsep(&lines, "\n")) != NULL;) {
        char *phrase = phrase_fold(line);
        if (phrase[0] != '\0')
            buf_printf(&folded, "%s\n", phrase);
        free(phrase);
    }
    return folded;
}

struct follow_set *follow_set_new(int64_t user, struct follow_lists *lists)
{
    numbers_add(&lists->followees, user);
    size_t count = lists->followees.count + lists->muted_followees.count + lists->muted.count +
                   lists->blocked.count + lists->sources.count;
    struct buf words = fold_lines(lists->muted_words);
    struct follow_set *set = cached_new(sizeof *set + count * sizeof(int64_t) + words.size + 1);
    int64_t *storage = set->storage;
    memcpy(set->name, lists->reader_name, sizeof set->name);
    set->authors = copy_sorted(&lists->followees, &storage);
    set->muted_followees = copy_sorted(&lists->muted_followees, &storage);
    set->muted = copy_sorted(&lists->muted, &storage);
    set->blocked = copy_sorted(&lists->blocked, &storage);
    set->sources = copy_sorted(&lists->sources, &storage);
    set->muted_words = memcpy(storage, words.data, words.size);
    buf_fini(&words);
    follow_lists_fini(lists);
    return set;
}

struct relation follow_set_relation(const struct follow_set *set, int64_t user)
{
    if (numbers_contain(&set->authors, user))
        return (struct relation){.following = true};
    return (struct relation){
        .following = numbers_contain(&set->muted_followees, user),
        .muting = numbers_contain(&set->muted, user),
        .blocking = numbers_contain(&set->blocked, user),
    };
}

static void on_lists(void *context, const struct error *error)
{
    struct follow_set_load *load = context;
    struct follow_set *set = error == NULL ? follow_set_new(load->user, &load->lists) : NULL;
    follow_lists_fini(&load->lists);
    cache_fill_end(load->fill, set, error);
}

/* The lookup that starts a fill also waits for it, so `load` outlives the query. */
static void load_lists(void *context, int64_t key, struct cache_fill *fill)
{
    (void)key;
    struct follow_set_load *load = context;
    load->fill = fill;
    metrics_add(METRIC_READER_LOADS, 1);
    users_load_follow_lists(load->service->store, load->user, true, &load->lists, on_lists, load);
}

void follow_set_load(struct service *service, struct follow_set_load *load, int64_t user,
                     int64_t build_id, done_fn *done, void *context)
{
    load->service = service;
    load->user = user;
    load->key = follow_set_key(user, build_id);
    load->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = &load->key,
        .values = &load->result,
        .count = 1,
        .load = load_lists,
        .load_context = load,
        .done = done,
        .context = context,
        .hits = METRIC_READER_HITS,
        .eager = true,
    };
    metrics_add(METRIC_READER_LOOKUPS, 1);
    cache_lookup(service->process->readers, &load->lookup);
}

struct search {
    struct cache *cache;
    struct timeline_read read;
    struct follow_set **found;
    done_fn *done;
    void *context;
};

static void on_peeked(void *context, const struct error *error)
{
    struct search *search = context;
    struct timeline_read *read = &search->read;
    if (error == NULL && read->state == TIMELINE_READY)
        *search->found =
            cache_find(search->cache, follow_set_key(read->user, read->timeline.build_id));
    search->done(search->context, NULL);
    timeline_fini(&read->timeline);
    free(search);
}

void follow_set_find(struct service *service, int64_t user, struct follow_set **found,
                     done_fn *done, void *context)
{
    bool marked;
    struct view_state view = view_read_for(service->process->view, user, &marked);
    if (marked || view.stale) {
        done(context, NULL);
        return;
    }
    struct search *search = mem_new(sizeof *search);
    *search = (struct search){service->process->readers,
                              {.user = user, .epoch = view.epoch, .peeks = true},
                              found,
                              done,
                              context};
    timelines_read(service->timelines, &search->read, on_peeked, search);
}
