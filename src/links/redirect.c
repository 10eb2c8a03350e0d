/*
 * The process's cache has links, a ceiling above the counter, and the numbers of all aliases in
 * buckets. A code that is above the first and not among the second needs no lookup of its own.
 */
#include "links/redirect.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/steps.h"
#include "links/clicks.h"
#include "links/store.h"

enum {
    /* So that codes leased since the last tick are below the ceiling. */
    COUNTER_MARGIN = 100 * 1000 * 1000
};

struct cached_link {
    struct cached cached;
    bool exists;
    bool is_on;
    int64_t owner;
    int64_t expires_ms;
    char location[];
};

struct cached_list {
    struct cached cached;
    size_t count;
    int64_t items[]; /* a bucket, sorted, or the ceiling */
};

/* Filling the cache. --------------------------------------------------------------------------- */

struct load {
    struct link_sink sink;
    struct cache_fill *fill;
    struct cached_link *link;
    struct numbers numbers;
};

static void take_link(struct link_sink *sink, const struct link *link)
{
    struct load *load = CONTAINER_OF(sink, struct load, sink);
    struct buf location = {0};
    buf_add_string(&location, "");
    target_url_escape(link->url, &location);
    load->link = cached_new(sizeof *load->link + location.size + 1);
    load->link->exists = true;
    load->link->is_on = link->state == LINK_ON;
    load->link->owner = link->owner;
    load->link->expires_ms = link->expires_ms;
    memcpy(load->link->location, location.data, location.size);
    buf_fini(&location);
}

static void on_link(void *context, const struct error *error)
{
    struct load *load = context;
    if (error == NULL && load->link == NULL)
        load->link = cached_new(sizeof *load->link);
    cache_fill_end(load->fill, load->link, error);
    free(load);
}

static void on_list(void *context, const struct error *error)
{
    struct load *load = context;
    struct cached_list *list = NULL;
    if (error == NULL) {
        numbers_sort(&load->numbers);
        list = cached_new(sizeof *list + load->numbers.count * sizeof *list->items);
        for (; list->count < load->numbers.count; list->count++)
            list->items[list->count] = load->numbers.items[list->count];
    }
    cache_fill_end(load->fill, list, error);
    numbers_fini(&load->numbers);
    free(load);
}

/* A request that misses it. -------------------------------------------------------------------- */

static step_fn find_filters, find_link;
static step_fn *const steps[] = {find_filters, find_link, NULL};

enum {
    AT_BUCKET,
    AT_CEILING,
    AT_LINK,
    VALUES,
};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    int64_t number;
    int64_t counter;
    bool is_click;
    int64_t keys[VALUES];
    void *values[VALUES];
    struct cache_lookup lookup;
};

static void start_load(void *context, int64_t key, struct cache_fill *fill)
{
    const struct operation *op = context;
    struct store *store = exchange_service(op->exchange)->store;
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){{take_link}, .fill = fill};
    if (key == op->keys[AT_LINK]) {
        link_load(store, op->number, false, &load->sink, on_link, load);
    } else if (key == op->keys[AT_BUCKET]) {
        aliases_list(store, op->number & (ALIAS_BUCKETS - 1), &load->numbers, on_list, load);
    } else {
        numbers_add(&load->numbers, 0);
        counter_load(store, COUNTER_MARGIN, load->numbers.items, on_list, load);
    }
}

static void look_up(struct operation *op, size_t first, size_t count)
{
    struct service *service = exchange_service(op->exchange);
    op->lookup = (struct cache_lookup){.loop = service->loop,
                                       .keys = op->keys + first,
                                       .values = op->values + first,
                                       .count = count,
                                       .load = start_load,
                                       .load_context = op,
                                       .done = steps_resume,
                                       .context = steps_wait(&op->steps),
                                       .hits = METRIC_POST_HITS,
                                       .eager = true};
    cache_lookup(service->process->posts, &op->lookup);
}

static void find_filters(void *context)
{
    look_up(context, AT_BUCKET, 2);
}

static void find_link(void *context)
{
    struct operation *op = context;
    struct cached_list *bucket = op->values[AT_BUCKET];
    const struct cached_list *ceiling = op->values[AT_CEILING];
    if ((op->counter >= 0 && op->counter < ceiling->items[0]) ||
        numbers_contain(&(struct numbers){.items = bucket->items, .count = bucket->count},
                        op->number))
        look_up(op, AT_LINK, 1);
}

/* No answer may be kept, since a link can change, and a browser would keep 410 for good. */
static void answer(struct exchange *exchange, int64_t number, const struct cached_link *link,
                   bool is_click)
{
    static const struct error gone = {STATUS_GONE, "this link has expired, or is disabled"};
    struct service *service = exchange_service(exchange);
    int64_t now_ms = clock_wall_ms();
    exchange_add_header(exchange, "cache-control", "no-store");
    if (link == NULL || !link->exists) {
        exchange_fail(exchange, no_such_link());
    } else if (!link->is_on || (link->expires_ms != 0 && link->expires_ms <= now_ms) ||
               view_user_state(service->process->view, link->owner) != USER_ACTIVE) {
        exchange_fail(exchange, &gone);
    } else {
        if (is_click)
            count_click(service, number, now_ms);
        exchange_redirect(exchange, link->location);
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    struct operation last = *op; /* the answer frees it */
    if (error != NULL)
        exchange_fail(last.exchange, error);
    else
        answer(last.exchange, last.number, last.values[AT_LINK], last.is_click);
    for (size_t i = 0; i < VALUES; i++)
        cached_release(last.values[i]);
}

/* Sites add parameters of their own to the links that they show, so all are ignored. */
bool redirect(struct request *request, struct error *error)
{
    struct process *process = request->service->process;
    bool is_click = !bytes_equal(request->method, "HEAD");
    struct code code;
    if (!request_check_ready(request, error))
        return false;
    if (!alias_parse(request->target.segments[1], &code)) {
        answer(request->exchange, 0, NULL, false);
        return true;
    }
    int64_t number = code_number(process->hash_key, code.text);
    struct cached_link *link = cache_find(process->posts, key_of_part(CHANGE_LINKS, number));
    if (link != NULL) {
        answer(request->exchange, number, link, is_click);
        cached_release(link);
        return true;
    }
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    *op = (struct operation){.exchange = request->exchange,
                             .number = number,
                             .counter = counter_of(process->hash_key, code.text),
                             .is_click = is_click,
                             .keys = {key_of_part(CHANGE_LINKS, number & (ALIAS_BUCKETS - 1)),
                                      key_of_part(CHANGE_LINKS, KEY_OF_COUNTER),
                                      key_of_part(CHANGE_LINKS, number)}};
    steps_run(&op->steps, steps, end, op);
    return true;
}

void redirect_forget(struct service *service, int64_t number)
{
    struct cache *cache = service->process->posts;
    cache_invalidate(cache, key_of_part(CHANGE_LINKS, number));
    cache_invalidate(cache, key_of_part(CHANGE_LINKS, number & (ALIAS_BUCKETS - 1)));
    bus_send_hint(service->sender);
}
