/* What moderators do. Each of these is logged by the commit that does it. */
#include <stdlib.h>

#include "feed/fields.h"
#include "moderation/handlers.h"
#include "moderation/jurisdiction.h"
#include "service/read/read_posts.h"
#include "service/write/change_post.h"
#include "service/write/change_user.h"

static step_fn load_roles, check_any, load_item, set_state, check_set, load_post, hide, load_user,
    suspend;
static step_fn *const steps_on_item[] = {load_roles, load_item, set_state, check_set, NULL};
static step_fn *const steps_on_post[] = {load_roles, check_any, load_post, hide, NULL};
static step_fn *const steps_on_user[] = {load_user, suspend, NULL};

static const struct actor app = {.is_app = true};
static const struct error own_case = {STATUS_FORBIDDEN,
                                      "a moderator cannot rule on themselves or their own post"};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    struct jurisdiction jurisdiction;
    struct ruling ruling;
    bool restricts;

    int64_t item_id;
    enum item_state state;
    struct item item;
    char *item_json;

    struct post_name name;
    struct post_lookup post;
    struct error lookup_failure;
    struct visible_post edited;

    struct user user;
    struct profile profile;
};

static void load_roles(void *context)
{
    struct operation *op = context;
    jurisdiction_load(op->service->store, &op->jurisdiction, &op->steps);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    struct buf body = {0};
    if (error == NULL && op->item_json != NULL)
        buf_add_string(&body, op->item_json);
    free(op->item_json);
    jurisdiction_fini(&op->jurisdiction);
    post_lookup_fini(&op->post);
    visible_post_fini(&op->edited);
    if (body.size > 0)
        exchange_send_result(op->exchange, 200, &body, NULL);
    else
        exchange_send_nothing(op->exchange, error);
}

static struct operation *operation_new(struct request *request)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    op->exchange = request->exchange;
    op->service = request->service;
    op->jurisdiction.actor = request->actor;
    op->restricts = request->variant;
    return op;
}

/* Reads those of "reason", "until" and "state" that `fields` allows. */
static bool run(struct request *request, struct operation *op, const char *const *fields,
                step_fn *const *steps, struct error *error)
{
    json_t *object = request_optional_object(request, fields, error);
    bool valid =
        object != NULL && request_ruling(request, object, &op->ruling, error) &&
        request_until_in(request, object, &op->ruling.until_ms, error) &&
        (steps != steps_on_item ||
         item_state_parse(json_string_value(field_get(object, "state")), &op->state, error));
    json_decref(object);
    op->ruling.is_of_group = !request->actor.moderates;
    if (valid)
        steps_run(&op->steps, steps, end, op);
    return valid;
}

/* An item of the queue. ------------------------------------------------------------------------ */

static void load_item(void *context)
{
    struct operation *op = context;
    items_find(op->service->store, op->item_id, &op->item, AWAIT(&op->steps));
}

static void set_state(void *context)
{
    struct operation *op = context;
    if (!steps_fail(&op->steps, jurisdiction_check_item(&op->jurisdiction, &op->item)))
        items_set_state(op->service->store, &op->item, op->state, &op->ruling, &op->item_json,
                        AWAIT(&op->steps));
}

static void check_set(void *context)
{
    struct operation *op = context;
    steps_fail(&op->steps, op->item_json == NULL ? no_such_report() : NULL);
}

bool patch_item(struct request *request, struct error *error)
{
    static const char *const fields[] = {"state", "reason", NULL};
    struct operation *op = operation_new(request);
    return request_path_item(request, &op->item_id, error) &&
           run(request, op, fields, steps_on_item, error);
}

/* A post. -------------------------------------------------------------------------------------- */

static void check_any(void *context)
{
    struct operation *op = context;
    steps_fail(&op->steps, jurisdiction_check_any(&op->jurisdiction));
}

static void load_post(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->lookup_failure);
    find_post(op->service, &app, &op->name, &op->post, AWAIT(&op->steps));
}

/* A group's moderator does not learn whether a post outside it exists. */
static void hide(void *context)
{
    struct operation *op = context;
    const struct rendered_post *post = op->post.visible.post;
    const struct error *failure = error_if_any(&op->lookup_failure);
    if ((failure != NULL && failure->status != STATUS_NOT_FOUND &&
         steps_fail(&op->steps, failure)) ||
        steps_fail(&op->steps,
                   jurisdiction_check_group(&op->jurisdiction,
                                            post != NULL ? post->links->traits.group : 0)))
        return;
    struct post_edit edit = {.hidden = op->restricts ? CHOICE_YES : CHOICE_NO,
                             .ruling = op->ruling};
    if (post == NULL)
        steps_fail(&op->steps, no_such_post());
    else if (post->author == op->ruling.by.number)
        steps_fail(&op->steps, &own_case);
    else
        edit_post(op->service, &app, &(struct post_name){.id = post->id}, &edit, &op->edited,
                  AWAIT(&op->steps));
}

bool set_hidden(struct request *request, struct error *error)
{
    static const char *const fields[] = {"reason", NULL};
    struct operation *op = operation_new(request);
    return request_path_post(request, &op->name, error) &&
           run(request, op, fields, steps_on_post, error);
}

/* A user. -------------------------------------------------------------------------------------- */

static void load_user(void *context)
{
    struct operation *op = context;
    users_load_profile(op->service->store, op->user.number, &op->profile, AWAIT(&op->steps));
}

/* Making an erased user active would do more than lift a suspension. */
static void suspend(void *context)
{
    struct operation *op = context;
    struct user_change change = {op->user, CHOICE_UNCHANGED, true,
                                 op->restricts ? USER_SUSPENDED : USER_ACTIVE,
                                 .ruling = &op->ruling};
    if (op->user.number == op->ruling.by.number)
        steps_fail(&op->steps, &own_case);
    else if (op->restricts || op->profile.account_status.state == USER_SUSPENDED)
        change_user(op->service, &change, &op->profile, AWAIT(&op->steps));
}

bool set_suspended(struct request *request, struct error *error)
{
    static const char *const fields[] = {"until", "reason", NULL};
    struct operation *op = operation_new(request);
    return request_path_user(request, &op->user, error) &&
           request_check_moderates(request, error) &&
           run(request, op, fields + !op->restricts, steps_on_user, error);
}
