#include "links/routes.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "base/steps.h"
#include "feed/fields.h"
#include "links/list_links.h"
#include "links/make_link.h"
#include "links/redirect.h"

/* One link: making, changing and reading it. */
struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    int64_t actor; /* 0 for the app */
    json_t *body;
    struct link_draft draft;
    struct link_change change;
    int status;
    struct link_sink sink;
    json_t *link;
};

static int64_t number_of(const struct operation *op)
{
    return code_number(op->service->process->hash_key, op->draft.code.text);
}

static void make(void *context)
{
    struct operation *op = context;
    make_link(op->service->store, &op->draft, AWAIT(&op->steps));
}

static void change(void *context)
{
    struct operation *op = context;
    link_change(op->service->store, number_of(op), &op->change, &op->draft.outcome,
                AWAIT(&op->steps));
}

static void check_outcome(void *context)
{
    struct operation *op = context;
    struct error error;
    int outcome = op->draft.outcome;
    if (outcome == WRITE_OVER_LIMIT)
        exchange_retry_tomorrow(op->exchange);
    if (!steps_fail(&op->steps,
                    outcome == LINK_IS_UNKNOWN ? no_such_link()
                    : outcome == WRITE_BANNED
                        ? error_format(&error, STATUS_FORBIDDEN, "the app has disabled this link")
                        : link_refusal(&op->draft, op->service->process->settings, &error)))
        redirect_forget(op->service, number_of(op));
}

static void take(struct link_sink *sink, const struct link *link)
{
    struct operation *op = CONTAINER_OF(sink, struct operation, sink);
    if (link->state != LINK_ERASED && (op->actor == 0 || op->actor == link->owner))
        op->link = link_to_json(link, op->service->process->settings->links.base_url);
}

static void load(void *context)
{
    struct operation *op = context;
    link_load(op->service->store, number_of(op), true, &op->sink, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    json_decref(op->body);
    exchange_send_json_result(op->exchange, op->status, op->link,
                              error == NULL && op->link == NULL ? no_such_link() : error);
}

static struct operation *operation_new(const struct request *request, int status)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    *op = (struct operation){.exchange = request->exchange,
                             .service = request->service,
                             .actor = request->actor.user.number,
                             .status = status,
                             .sink = {take}};
    return op;
}

static bool run_if(bool valid, struct operation *op, step_fn *const *steps)
{
    if (valid)
        steps_run(&op->steps, steps, end, op);
    else
        json_decref(op->body);
    return valid;
}

static bool read_url(const struct operation *op, const char **url, struct error *error)
{
    *url = json_string_value(field_get(op->body, "url"));
    return target_url_check("url", *url, op->service->process->settings->links.base_url, error);
}

static bool read_draft(struct operation *op, const char *retry_key, struct error *error)
{
    struct link_draft *draft = &op->draft;
    const json_t *alias = field_get(op->body, "alias");
    draft->is_alias = alias != NULL;
    if (retry_key[0] != '\0') {
        draft->retry_key =
            (int64_t)XXH3_64bits_withSeed(retry_key, strlen(retry_key), (uint64_t)op->actor);
        draft->fingerprint = content_fingerprint(op->body);
    }
    return read_url(op, &draft->link.url, error) &&
           field_read_time(op->body, "expires_at", &draft->link.expires_ms, error) &&
           (draft->link.expires_ms == 0 ||
            draft->link.expires_ms > process_time_ms(op->service->process) ||
            error_set(error, STATUS_INVALID, "expires_at is in the past")) &&
           (alias == NULL || alias_parse(json_string_value(alias), &draft->code) ||
            error_set(error, STATUS_INVALID, "alias " ALIAS_RULE));
}

static bool post_link(struct request *request, struct error *error)
{
    static const char *const fields[] = {"url", "alias", "expires_at", NULL};
    static step_fn *const steps[] = {make, check_outcome, load, NULL};
    char retry_key[RETRY_KEY_MAX + 1];
    struct operation *op = operation_new(request, 201);
    op->draft.owner = request->actor.user;
    return run_if(request_retry_key(request, retry_key, error) &&
                      (op->body = request_object(request, fields, error)) != NULL &&
                      read_draft(op, retry_key, error),
                  op, steps);
}

static bool read_code(const struct request *request, struct operation *op, struct error *error)
{
    return alias_parse(request->target.segments[1], &op->draft.code) ||
           error_set(error, STATUS_INVALID, "the code in the path " ALIAS_RULE);
}

/* Here a null is not the same as nothing: it takes the expiry away. */
static bool read_change(struct operation *op, struct error *error)
{
    struct link_change *change = &op->change;
    enum choice disabled;
    *change = (struct link_change){op->actor, -1, -1, NULL};
    if (!field_read_choice(op->body, "disabled", &disabled, error) ||
        (field_get(op->body, "url") != NULL && !read_url(op, &change->url, error)) ||
        (json_object_get(op->body, "expires_at") != NULL &&
         !field_read_time(op->body, "expires_at", &change->expires_ms, error)))
        return false;
    if (disabled != CHOICE_UNCHANGED)
        change->state = disabled == CHOICE_NO ? LINK_ON
                        : op->actor == 0      ? LINK_LOCKED
                                              : LINK_DISABLED;
    return json_object_size(op->body) > 0 ||
           error_set(error, STATUS_INVALID, "give url, expires_at or disabled");
}

static bool patch_link(struct request *request, struct error *error)
{
    static const char *const fields[] = {"url", "expires_at", "disabled", NULL};
    static step_fn *const steps[] = {change, check_outcome, load, NULL};
    struct operation *op = operation_new(request, 200);
    return run_if(read_code(request, op, error) &&
                      (op->body = request_object(request, fields, error)) != NULL &&
                      read_change(op, error),
                  op, steps);
}

static bool get_link(struct request *request, struct error *error)
{
    static step_fn *const steps[] = {load, NULL};
    struct operation *op = operation_new(request, 200);
    return run_if(read_code(request, op, error), op, steps);
}

static void send_page(void *exchange, const struct error *error)
{
    struct link_page *page = exchange_state(exchange);
    struct cursor_text next = list_position_to_next(&(struct list_position){page->before, 0});
    json_t *body =
        json_pack("{s:o, s:s?}", "links", page->links, "next", page->has_more ? next.text : NULL);
    if (error != NULL)
        json_decref(body);
    exchange_send_json_result(exchange, 200, body, error);
}

static bool get_links(struct request *request, struct error *error)
{
    struct link_page *page = exchange_new_state(request->exchange, sizeof *page);
    struct list_position position;
    if (!request_limit(request, &page->limit, error) ||
        !request_position(request, &position, error))
        return false;
    page->owner = request->actor.user.number;
    page->before = position.since;
    list_links(request->service->store, page, send_page, request->exchange);
    return true;
}

/* clang-format off */
const struct route links_routes[] = {
    {"GET",   "l/{}",     PORT_API, ANYONE,      0,           NULL,   .handle = redirect},
    {"POST",  "links",    PORT_API, USER,        SCOPE_LINKS, "user", .handle = post_link},
    {"GET",   "links",    PORT_API, USER,        SCOPE_LINKS, "user limit cursor", .handle = get_links},
    {"GET",   "links/{}", PORT_API, USER_OR_APP, SCOPE_LINKS, "user", .handle = get_link},
    {"PATCH", "links/{}", PORT_API, USER_OR_APP, SCOPE_LINKS, "user", .handle = patch_link},
    {0},
};
/* clang-format on */
