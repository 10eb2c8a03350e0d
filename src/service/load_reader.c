#include "service/load_reader.h"

#include "base/metrics.h"

static struct reader *reader_new(int64_t user, struct followees *followees)
{
    numbers_add(&followees->users, user);
    numbers_sort(&followees->users);
    size_t size = followees->users.count * sizeof(int64_t);
    struct reader *reader = cached_new(sizeof *reader + size);
    memcpy(reader->name, followees->reader_name, sizeof reader->name);
    memcpy(reader->author_storage, followees->users.items, size);
    reader->authors =
        (struct numbers){.items = reader->author_storage, .count = followees->users.count};
    return reader;
}

static void on_followees(void *context, const struct error *error)
{
    struct reader_load *load = context;
    struct reader *reader = error == NULL ? reader_new(load->user, &load->followees) : NULL;
    numbers_fini(&load->followees.users);
    cache_fill_end(load->fill, reader, error);
}

/* The lookup that starts a fill also waits for it, so `load` outlives the query. */
static void load_followees(void *context, int64_t key, struct cache_fill *fill)
{
    (void)key;
    struct reader_load *load = context;
    load->fill = fill;
    metrics_add(METRIC_READER_LOADS, 1);
    users_load_followees(load->service->store, load->user, &load->followees, on_followees, load);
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
        .load = load_followees,
        .load_context = load,
        .done = done,
        .context = context,
        .eager = true,
    };
    metrics_add(METRIC_READER_LOOKUPS, 1);
    cache_lookup(service->process->readers, &load->lookup);
}
