/* The owner's list comes first, so that an erasure finds every link, and a retry its own code. */
#include "links/make_link.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/steps.h"

enum {
    CODES_IN_A_LEASE = 1000
};

static _Thread_local struct {
    int64_t next;
    int64_t end;
} leased;

static step_fn lease, reserve, create, check_taken;
static step_fn *const steps[] = {lease, reserve, create, check_taken, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    struct link_draft *draft;
    int64_t first_leased;
    done_fn *done;
    void *context;
};

static void lease(void *context)
{
    struct operation *op = context;
    op->first_leased = -1;
    if (!op->draft->is_alias && leased.next == leased.end)
        codes_lease(op->store, CODES_IN_A_LEASE, &op->first_leased, AWAIT(&op->steps));
}

static void reserve(void *context)
{
    struct operation *op = context;
    if (op->first_leased >= 0) {
        leased.next = op->first_leased;
        leased.end = op->first_leased + CODES_IN_A_LEASE;
    }
    if (!op->draft->is_alias)
        op->draft->code = code_of(store_cluster(op->store)->hash_key, leased.next++);
    link_reserve(op->store, op->draft, AWAIT(&op->steps));
}

static void create(void *context)
{
    struct operation *op = context;
    crash_point("link.reserved");
    if (op->draft->outcome == WRITE_COMMITTED || op->draft->outcome == WRITE_NEEDLESS)
        link_create(op->store, op->draft, AWAIT(&op->steps));
}

/* An alias may have taken a code before the counter reached it. */
static void check_taken(void *context)
{
    struct operation *op = context;
    const struct link_draft *draft = op->draft;
    if (draft->outcome != LINK_IS_TAKEN)
        return;
    link_unreserve(op->store, draft->owner.number, draft->link.id, false, AWAIT(&op->steps));
    if (!draft->is_alias)
        steps_jump(&op->steps, lease);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op);
}

void make_link(struct store *store, struct link_draft *draft, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.store = store, .draft = draft, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

const struct error *link_refusal(const struct link_draft *draft, const struct settings *settings,
                                 struct error *error)
{
    switch (draft->outcome) {
    case LINK_IS_TAKEN:
        return error_format(error, STATUS_ALIAS_TAKEN, "\"%s\" is taken", draft->code.text);
    case LINK_KEY_REUSED:
        return error_format(error, STATUS_KEY_REUSED,
                            "Idempotency-Key was already used with another body");
    case WRITE_OVER_LIMIT:
        return error_format(error, STATUS_RATE_LIMITED, "a user may make %" PRId64 " links a day",
                            settings->links.daily);
    default:
        return outcome_refusal((enum write_outcome)draft->outcome, &draft->owner, error);
    }
}

/* In a post. A user's posts share one link for a URL, for as long as that is as it was made. ----
 */

static step_fn make_next, load_link, take_link;
static step_fn *const shortening_steps[] = {make_next, load_link, take_link, NULL};

struct shortening {
    struct steps steps;
    struct service *service;
    json_t *list;
    size_t index;
    struct link_draft draft;
    struct link_sink sink;
    bool is_as_made;
    struct error *refusal;
    done_fn *done;
    void *context;
};

static void make_next(void *context)
{
    struct shortening *op = context;
    const char *url = op->draft.link.url = json_string_value(json_array_get(op->list, op->index));
    op->draft.retry_key =
        (int64_t)XXH3_64bits_withSeed(url, strlen(url), ~(uint64_t)op->draft.owner.number);
    make_link(op->service->store, &op->draft, AWAIT(&op->steps));
}

static void compare(struct link_sink *sink, const struct link *link)
{
    struct shortening *op = CONTAINER_OF(sink, struct shortening, sink);
    op->is_as_made = link->state == LINK_ON && link->expires_ms == 0 &&
                     strcmp(link->url, op->draft.link.url) == 0;
}

static void load_link(void *context)
{
    struct shortening *op = context;
    const struct process *process = op->service->process;
    op->is_as_made = op->draft.outcome == WRITE_COMMITTED;
    if (link_refusal(&op->draft, process->settings, op->refusal) != NULL)
        steps_finish(&op->steps);
    else if (!op->is_as_made)
        link_load(op->service->store, code_number(process->hash_key, op->draft.code.text), false,
                  &op->sink, AWAIT(&op->steps));
}

static void take_link(void *context)
{
    struct shortening *op = context;
    const struct link_draft *draft = &op->draft;
    if (op->is_as_made)
        json_array_set_new(op->list, op->index++,
                           json_pack("{s:s, s:s++}", "url", draft->link.url, "short_url",
                                     op->service->process->settings->links.base_url, "/l/",
                                     draft->code.text));
    else
        link_unreserve(op->service->store, draft->owner.number, draft->link.id, true,
                       AWAIT(&op->steps));
    if (op->index < json_array_size(op->list))
        steps_jump(&op->steps, make_next);
}

static void end_shortening(void *context, const struct error *error)
{
    struct shortening *op = context;
    op->done(op->context, error);
    free(op);
}

static void shorten(struct service *service, const struct user *author, json_t *list,
                    struct error *refusal, done_fn *done, void *context)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!target_url_check("each of the links", json_string_value(json_array_get(list, i)),
                              service->process->settings->links.base_url, refusal)) {
            done(context, NULL);
            return;
        }
    }
    struct shortening *op = mem_new(sizeof *op);
    *op = (struct shortening){.service = service,
                              .list = list,
                              .draft.owner = *author,
                              .sink = {compare},
                              .refusal = refusal,
                              .done = done,
                              .context = context};
    steps_run(&op->steps, shortening_steps, end_shortening, op);
}

const struct post_field link_fields[] = {{"links", shorten}, {0}};
