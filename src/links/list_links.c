/* The walks through one user's links. */
#include "links/list_links.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/steps.h"
#include "feed/id.h"

enum {
    ERASED_AT_ONCE = 100
};

struct slot {
    struct link_sink sink;
    int64_t id;
    const char *base;
    json_t *link;
};

struct operation {
    struct steps steps;
    struct store *store;
    struct link_page *page;
    struct link_page own_page;
    bool *had_any;
    struct numbers pairs;
    size_t count;
    struct slot *slots;
    done_fn *done;
    void *context;
};

static void list(void *context)
{
    struct operation *op = context;
    links_list(op->store, op->page->owner, op->page->before, op->page->limit + 1, &op->pairs,
               AWAIT(&op->steps));
}

static void take(struct link_sink *sink, const struct link *link)
{
    struct slot *slot = CONTAINER_OF(sink, struct slot, sink);
    if (link->id == slot->id && link->state != LINK_ERASED)
        slot->link = link_to_json(link, slot->base);
}

static void load(void *context)
{
    struct operation *op = context;
    op->count = MIN(op->pairs.count / 2, op->page->limit);
    op->page->has_more = op->count < op->pairs.count / 2;
    op->slots = mem_new_array(op->count + 1, sizeof *op->slots);
    for (size_t i = 0; i < op->count; i++) {
        op->page->before = op->pairs.items[2 * i];
        op->slots[i] = (struct slot){
            {take}, op->page->before, store_settings(op->store)->links.base_url, NULL};
        link_load(op->store, op->pairs.items[2 * i + 1], true, &op->slots[i].sink,
                  AWAIT(&op->steps));
    }
}

static void erase(void *context)
{
    struct operation *op = context;
    *op->had_any = op->pairs.count > 0;
    for (size_t i = 0; i < op->pairs.count; i += 2)
        link_erase(op->store, op->pairs.items[i + 1], op->pairs.items[i], AWAIT(&op->steps));
}

static void unlist(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->pairs.count; i += 2)
        link_unreserve(op->store, op->page->owner, op->pairs.items[i], false, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->count; i++)
        if (op->slots[i].link != NULL)
            json_array_append_new(op->page->links, op->slots[i].link);
    op->done(op->context, error);
    numbers_fini(&op->pairs);
    free(op->slots);
    free(op);
}

void list_links(struct store *store, struct link_page *page, done_fn *done, void *context)
{
    static step_fn *const steps[] = {list, load, NULL};
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .page = page, .done = done, .context = context};
    page->links = json_array();
    steps_run(&op->steps, steps, end, op);
}

void forget_links(struct store *store, int64_t user, bool *had_any, done_fn *done, void *context)
{
    static step_fn *const steps[] = {list, erase, unlist, NULL};
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store,
                             .page = &op->own_page,
                             .own_page = {user, ID_MAX, .limit = ERASED_AT_ONCE},
                             .had_any = had_any,
                             .done = done,
                             .context = context};
    steps_run(&op->steps, steps, end, op);
}
