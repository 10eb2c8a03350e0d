/* What moderators can list, within their jurisdiction. */
#include <strings.h>

#include "feed/id.h"
#include "feed/source.h"
#include "moderation/handlers.h"
#include "moderation/jurisdiction.h"
#include "moderation/store_lists.h"
#include "service/read/read_posts.h"

static step_fn load, confine, read_page, load_posts, drop_originals;
static step_fn *const steps[] = {load, confine, read_page, NULL};
static step_fn *const steps_for_posts[] = {load,       confine,        read_page,
                                           load_posts, drop_originals, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    const char *field; /* of the answer; NULL for posts */
    struct jurisdiction jurisdiction;
    int64_t group; /* 0 unless the request names one */
    struct item item;
    struct list_page page;
    struct visible_posts posts;
};

static void load(void *context)
{
    struct operation *op = context;
    jurisdiction_load(op->service->store, &op->jurisdiction, &op->steps);
    if (op->page.kind == LIST_REPORTS)
        items_find(op->service->store, op->page.only, &op->item, AWAIT(&op->steps));
}

static void confine(void *context)
{
    struct operation *op = context;
    const struct jurisdiction *jurisdiction = &op->jurisdiction;
    const struct numbers *own = &jurisdiction->roles.moderated;
    steps_fail(&op->steps, op->page.kind == LIST_REPORTS
                               ? jurisdiction_check_item(jurisdiction, &op->item)
                           : op->group != 0 ? jurisdiction_check_group(jurisdiction, op->group)
                                            : jurisdiction_check_any(jurisdiction));
    if (op->group != 0)
        numbers_add(&op->page.groups, op->group);
    for (size_t i = 0; op->group == 0 && i < own->count; i++)
        numbers_add(&op->page.groups, own->items[i]);
}

static void read_page(void *context)
{
    struct operation *op = context;
    list_page_read(op->service->store, &op->page, AWAIT(&op->steps));
}

static void load_posts(void *context)
{
    struct operation *op = context;
    int64_t ids[PAGE_LIMIT_MAX];
    for (size_t i = 0; i < op->page.count; i++)
        ids[i] = op->page.rows[i].position;
    op->posts.kinds = service_reaction_kinds(op->service);
    if (op->page.count > 0)
        read_posts(op->service, &(struct actor){.is_app = true}, ids, op->page.count, &op->posts,
                   AWAIT(&op->steps));
}

/* What a group's post quotes is outside the group. */
static void drop_originals(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; !op->jurisdiction.actor.moderates && i < op->posts.count; i++) {
        cached_release(op->posts.items[i].original);
        op->posts.items[i].original = NULL;
    }
}

static void render(const struct operation *op, struct buf *out)
{
    const struct list_page *page = &op->page;
    buf_add_string(out, "{");
    if (op->field == NULL) {
        visible_posts_render(&op->posts, out);
    } else {
        buf_printf(out, "\"%s\":[", op->field);
        for (size_t i = 0; i < page->count; i++)
            buf_printf(out, "%s%s", i > 0 ? "," : "", page->rows[i].json);
        buf_add_string(out, "]");
    }
    struct cursor_text next =
        list_position_to_next(&(struct list_position){.since = page->position});
    if (page->more)
        buf_printf(out, ",\"next\":\"%s\"}", next.text);
    else
        buf_add_string(out, ",\"next\":null}");
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    struct buf body = {0};
    if (error == NULL)
        render(op, &body);
    jurisdiction_fini(&op->jurisdiction);
    list_page_fini(&op->page);
    visible_posts_fini(&op->posts);
    exchange_send_result(op->exchange, 200, &body, error);
}

static bool answer(struct request *request, const char *field, enum list_kind kind, int64_t only,
                   struct error *error)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    const char *group = target_value(&request->target, "group");
    struct list_position position;
    if (!request_position(request, &position, error) ||
        !request_limit(request, &op->page.limit, error) ||
        (group != NULL && !name_check("group", group, strlen(group), USER_NAME_MAX, error)))
        return false;
    op->exchange = request->exchange;
    op->service = request->service;
    op->field = field;
    op->jurisdiction.actor = request->actor;
    op->group = group != NULL ? group_number(request->service->process->hash_key, group) : 0;
    op->page.kind = kind;
    op->page.only = only;
    op->page.viewer = request->actor.user.number;
    op->page.position = position.since;
    steps_run(&op->steps, field != NULL ? steps : steps_for_posts, end, op);
    return true;
}

static const char *state_or(const struct request *request, const char *fallback)
{
    const char *state = target_value(&request->target, "state");
    return state != NULL ? state : fallback;
}

bool get_queue(struct request *request, struct error *error)
{
    enum item_state state;
    return item_state_parse(state_or(request, "open"), &state, error) &&
           answer(request, "reports", LIST_ITEMS, state, error);
}

bool request_path_item(const struct request *request, int64_t *id, struct error *error)
{
    const char *text = request->target.segments[1];
    return id_parse(text, strlen(text), id) ||
           error_set(error, STATUS_INVALID, "the id in the path is not that of a report");
}

bool get_reports(struct request *request, struct error *error)
{
    int64_t item;
    return request_path_item(request, &item, error) &&
           answer(request, "reports", LIST_REPORTS, item, error);
}

bool get_log(struct request *request, struct error *error)
{
    const char *name = target_value(&request->target, "about");
    struct user about = {0};
    return (name == NULL || request_user(request, "about", name, &about, error)) &&
           answer(request, "log", LIST_LOG, about.number, error);
}

bool get_moderated_posts(struct request *request, struct error *error)
{
    const char *state = state_or(request, "held");
    if (strcasecmp(state, "all") == 0)
        return answer(request, NULL, LIST_ALL_POSTS, 0, error);
    if (strcasecmp(state, "held") == 0 || strcasecmp(state, "hidden") == 0)
        return answer(request, NULL, LIST_HIDDEN_POSTS, strcasecmp(state, "held") == 0, error);
    return error_set(error, STATUS_INVALID, "state must be held, hidden or all");
}

bool get_moderated_users(struct request *request, struct error *error)
{
    const char *state = state_or(request, "suspended");
    bool erased = strcasecmp(state, "erased") == 0;
    if (!erased && strcasecmp(state, "suspended") != 0)
        return error_set(error, STATUS_INVALID, "state must be suspended or erased");
    return request_check_moderates(request, error) &&
           answer(request, "users", erased ? LIST_ERASED : LIST_SUSPENDED, 0, error);
}
