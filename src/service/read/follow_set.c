#include "service/read/follow_set.h"

#include "base/metrics.h"

static struct numbers copy_sorted(struct numbers *numbers, int64_t *storage)
{
    numbers_sort(numbers);
    for (size_t i = 0; i < numbers->count; i++)
        storage[i] = numbers->items[i];
    return (struct numbers){.items = storage, .count = numbers->count};
}

static struct reader *reader_new(int64_t user, struct circle *circle)
{
    numbers_add(&circle->followees, user);
    size_t count = circle->followees.count + circle->shunned.count;
    struct reader *reader = cached_new(sizeof *reader + count * sizeof(int64_t));
    memcpy(reader->name, circle->reader_name, sizeof reader->name);
    reader->authors = copy_sorted(&circle->followees, reader->storage);
    reader->shunned = copy_sorted(&circle->shunned, reader->storage + reader->authors.count);
    return reader;
}

static void on_circle(void *context, const struct error *error)
{
    struct reader_load *load = context;
    struct reader *reader = error == NULL ? reader_new(load->user, &load->circle) : NULL;
    numbers_fini(&load->circle.followees);
    numbers_fini(&load->circle.shunned);
    cache_fill_end(load->fill, reader, error);
}

/* The lookup that starts a fill also waits for it, so `load` outlives the query. */
static void load_circle(void *context, int64_t key, struct cache_fill *fill)
{
    (void)key;
    struct reader_load *load = context;
    load->fill = fill;
    metrics_add(METRIC_READER_LOADS, 1);
    users_load_circle(load->service->store, load->user, &load->circle, on_circle, load);
}

void load_reader(struct service *service, struct reader_load *load, int64_t user, int64_t token,
                 done_fn *done, void *context)
{
    load->service = service;
    load->user = user;
    load->key = user ^ token;
    load->lookup = (struct cache_lookup){
        .loop = service->loop,
        .keys = &load->key,
        .values = &load->reader,
        .count = 1,
        .load = load_circle,
        .load_context = load,
        .done = done,
        .context = context,
        .hits = METRIC_READER_HITS,
        .eager = true,
    };
    metrics_add(METRIC_READER_LOOKUPS, 1);
    cache_lookup(service->process->readers, &load->lookup);
}
