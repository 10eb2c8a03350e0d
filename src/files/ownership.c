#include "files/ownership.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/store_lineage.h"

static step_fn load_lineage, settle_mark, note_mark;
static step_fn *const steps[] = {load_lineage, settle_mark, note_mark, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    struct depot depot;
    bool claims;
    struct lineage lineage;
    bool is_owner;
    bool is_pending;
    struct ownership *result; /* may be NULL */
    done_fn *done;
    void *context;
};

/* The installation whose lineage this process has seen drawn and marked. */
static _Atomic int64_t prepared;

static bool have_one_instance(const struct hash_text *a, const struct hash_text *b)
{
    return strncmp(a->hex, b->hex, MARK_INSTANCE_SIZE) == 0;
}

static bool looks_rebooted(const struct lineage *lineage, const struct hash_text *mark)
{
    return lineage->is_in_place && strcmp(mark->hex, lineage->former.hex) == 0;
}

/* `mark` is empty if the store has none. */
static bool may_take(const struct lineage *lineage, const struct hash_text *mark)
{
    if (have_one_instance(mark, &lineage->present))
        return true;
    if (lineage->is_vouched || have_one_instance(&lineage->former, &lineage->present))
        return mark->hex[0] == '\0' || have_one_instance(mark, &lineage->former);
    return looks_rebooted(lineage, mark) && lineage->has_waited;
}

static void load_lineage(void *context)
{
    struct operation *op = context;
    lineage_load(op->store, &op->lineage, AWAIT(&op->steps));
}

static bool check_aside(void *state, struct error *error)
{
    struct operation *op = state;
    const struct lineage *lineage = &op->lineage;
    struct hash_text mark;
    if (!depot_read_mark(&op->depot, lineage->number, &mark, error))
        return false;
    bool is_marked = strcmp(mark.hex, lineage->present.hex) == 0;
    op->is_owner = may_take(lineage, &mark);
    op->is_pending = lineage->is_pending || looks_rebooted(lineage, &mark);
    return is_marked || !op->is_owner ||
           depot_write_mark(&op->depot, lineage->number, &lineage->present, error);
}

static bool claim_aside(void *state, struct error *error)
{
    struct operation *op = state;
    struct numbers lineages = {0};
    op->is_owner = depot_write_mark(&op->depot, op->lineage.number, &op->lineage.present, error) &&
                   depot_list_marks(&op->depot, &lineages, error);
    for (size_t i = 0; op->is_owner && i < lineages.count; i++)
        if (lineages.items[i] != op->lineage.number)
            op->is_owner = depot_remove_mark(&op->depot, lineages.items[i], error);
    numbers_fini(&lineages);
    return op->is_owner;
}

static void settle_mark(void *context)
{
    struct operation *op = context;
    errand_run(store_loop(op->store), op->claims ? claim_aside : check_aside, op,
               AWAIT(&op->steps));
}

static void note_mark(void *context)
{
    struct operation *op = context;
    if (op->is_owner && !op->lineage.is_noted)
        lineage_note_mark(op->store, &op->lineage, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (error == NULL)
        prepared = op->depot.installation;
    if (op->result != NULL)
        *op->result = (struct ownership){op->is_owner, op->is_pending};
    op->done(op->context, error);
    free(op);
}

static void start(struct store *store, bool claims, struct ownership *result, done_fn *done,
                  void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store,
                             .depot = depot_of_store(store),
                             .claims = claims,
                             .result = result,
                             .done = done,
                             .context = context};
    steps_run(&op->steps, steps, end, op);
}

void ownership_check(struct store *store, struct ownership *ownership, done_fn *done, void *context)
{
    start(store, false, ownership, done, context);
}

void ownership_prepare(struct store *store, done_fn *done, void *context)
{
    if (prepared == store_cluster(store)->id)
        done(context, NULL);
    else
        start(store, false, NULL, done, context);
}

void ownership_claim(struct store *store, done_fn *done, void *context)
{
    start(store, true, NULL, done, context);
}
