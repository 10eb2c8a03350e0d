#include "messages/renew.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "messages/store_upkeep.h"

static step_fn find, renew, advance;
static step_fn *const steps[] = {find, renew, advance, NULL};

struct operation {
    struct steps steps;
    struct chore *chore;
    struct store *store;
    struct renewal renewal;
    int64_t reached;
    done_fn *done;
    void *context;
};

static void find(void *context)
{
    struct operation *op = context;
    renewal_find(op->store, op->chore->node, &op->renewal, AWAIT(&op->steps));
}

static void renew(void *context)
{
    struct operation *op = context;
    if (op->renewal.since == 0)
        steps_finish(&op->steps);
    else if (op->renewal.conversation != 0)
        messages_renew(op->store, &op->renewal, &op->reached, AWAIT(&op->steps));
}

static void advance(void *context)
{
    struct operation *op = context;
    op->chore->more = true;
    renewal_advance(op->store, &op->renewal, op->reached, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

static void renew_messages(struct chore *chore, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .chore = chore, .store = chore->service->store, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

static int64_t pause_ms(const struct settings *settings)
{
    return settings->messages.enabled ? 1000 : CHORE_RARELY_MS;
}

const struct chore_kind message_chores[] = {
    {"renewing messages", renew_messages, .pause_ms = pause_ms}, {0}};
