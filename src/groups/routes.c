/* Groups and their members. A group is an account, as a user is; see feed/source.h. */
#include <stdlib.h>

#include "base/part.h"
#include "base/steps.h"
#include "feed/fields.h"
#include "groups/members.h"
#include "groups/records.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/read/read_user.h"
#include "service/write/change_user.h"

static step_fn load, check_stands, check_known, write_account;
static step_fn *const steps_to_read[] = {load, check_stands, NULL};
static step_fn *const steps_to_put[] = {write_account, load, NULL};
static step_fn *const steps_to_delete[] = {load, check_known, write_account, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    bool answers_with_group;
    struct account account;
    struct user_change change; /* its user is the group */
    char *data;
    struct profile changed;
};

static void load(void *context)
{
    struct operation *op = context;
    users_load_account(exchange_service(op->exchange)->store, op->change.user.number, &op->account,
                       AWAIT(&op->steps));
}

static void check_stands(void *context)
{
    struct operation *op = context;
    if (op->account.name[0] == '\0' || user_state_is_erased(op->account.status.state))
        steps_fail(&op->steps, no_such_group());
}

/* Deleting a name that was never used would bar it for good. */
static void check_known(void *context)
{
    struct operation *op = context;
    if (op->account.name[0] == '\0' && op->account.status.state == USER_ACTIVE)
        steps_fail(&op->steps, no_such_group());
}

static void write_account(void *context)
{
    struct operation *op = context;
    op->change.is_group = true;
    op->change.data = op->data;
    change_user(exchange_service(op->exchange), &op->change, &op->changed, AWAIT(&op->steps));
}

static json_t *render_group(const struct account *group)
{
    return json_pack("{s:s, s:b, s:o}", "name", group->name, "private", group->status.is_private,
                     "data", json_loads(group->data != NULL ? group->data : "{}", 0, NULL));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    json_t *body = error == NULL && op->answers_with_group ? render_group(&op->account) : NULL;
    free(op->account.data);
    free(op->data);
    if (op->answers_with_group)
        exchange_send_json_result(op->exchange, 200, body, error);
    else
        exchange_send_nothing(op->exchange, error);
}

static struct operation *operation_new(struct request *request, struct error *error)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    op->exchange = request->exchange;
    op->change.is_private = CHOICE_UNCHANGED;
    return request_path_group(request, &op->change.user, error) ? op : NULL;
}

static bool run(struct operation *op, step_fn *const *steps)
{
    op->answers_with_group = steps == steps_to_read || steps == steps_to_put;
    steps_run(&op->steps, steps, end, op);
    return true;
}

static bool get_group(struct request *request, struct error *error)
{
    struct operation *op = operation_new(request, error);
    return op != NULL && run(op, steps_to_read);
}

static bool read_group(const struct request *request, struct operation *op, struct error *error)
{
    static const char *const fields[] = {"private", "data", NULL};
    json_t *object = request_optional_object(request, fields, error);
    bool valid = object != NULL &&
                 field_read_choice(object, "private", &op->change.is_private, error) &&
                 content_read_data(object, "data", ACCOUNT_DATA_MAX, &op->data, error);
    json_decref(object);
    return valid;
}

static bool put_group(struct request *request, struct error *error)
{
    struct operation *op = operation_new(request, error);
    return op != NULL && read_group(request, op, error) && run(op, steps_to_put);
}

static bool remove_group(struct request *request, struct error *error)
{
    struct operation *op = operation_new(request, error);
    if (op == NULL || !request_has_no_fields(request, error))
        return false;
    op->change.sets_state = true;
    op->change.state = USER_ERASING;
    return run(op, steps_to_delete);
}

static bool get_members(struct request *request, struct error *error)
{
    struct user group;
    struct entry_query query = {.collection = COLLECTION_GROUPS};
    const char *role = target_value(&request->target, "role");
    if (!request_path_group(request, &group, error) ||
        (role != NULL && !role_parse(role, ROLE_REQUESTED, &query.role, error)))
        return false;
    query.target = group.number;
    return answer_with_entry_users(request, "users", &query, NULL, error);
}

static bool get_groups(struct request *request, struct error *error)
{
    struct entry_query query = {COLLECTION_GROUPS, .owner = request->actor.user.number};
    return answer_with_entry_users(request, "groups", &query, NULL, error);
}

/* clang-format off */
static const struct route groups_routes[] = {
    {"GET",    "groups/{}/posts",       PORT_API, USER_OR_APP, SCOPE_READ,  PAGES " explain post", .handle = get_page, .variant = FEED_GROUP, .flags = ROUTE_SHEDS},
    {"GET",    "groups",                PORT_API, USER,        SCOPE_READ,  "user limit cursor", .handle = get_groups},
    {"GET",    "groups/{}",             PORT_API, USER_OR_APP, SCOPE_READ,  READS, .handle = get_group},
    {"PUT",    "groups/{}",             PORT_API, APP,         0,           "user", .handle = put_group},
    {"DELETE", "groups/{}",             PORT_API, APP,         0,           "user", .handle = remove_group, .flags = ROUTE_ERASES},
    {"GET",    "groups/{}/members",     PORT_API, USER_OR_APP, SCOPE_READ,  LISTS " role", .handle = get_members, .flags = ROUTE_ALSO_MODERATES},
    {"PUT",    "groups/{}/members/{}",  PORT_API, USER_OR_APP, SCOPE_GRAPH, "user", .handle = set_member, .variant = ROLE_UNSTATED, .flags = ROUTE_ALSO_MODERATES},
    {"DELETE", "groups/{}/members/{}",  PORT_API, USER_OR_APP, SCOPE_GRAPH, "user", .handle = set_member, .variant = ROLE_NONE, .flags = ROUTE_ALSO_MODERATES},
    {0},
};
/* clang-format on */

const struct part groups_part = {
    .name = "groups",
    .routes = groups_routes,
    .openapi = JSON_OPENAPI,
    .user_fields = group_user_fields,
    .erasures = group_erasures,
};
