#include "groups/members.h"

#include "feed/fields.h"
#include "service/read/read_user.h"
#include "service/write/finish_write.h"
#include "store/data/entries.h"
#include "store/data/roles.h"

static step_fn load, check, commit, finish;
static step_fn *const steps[] = {load, check, commit, finish, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    struct role_change change;
    bool needs_role; /* the caller must be a moderator of the group */
    struct user_roles callers_roles;
    struct profile group;
    struct role_commit commit;
    struct write_finish finish;
};

static void load(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    users_load_profile(store, op->change.group.number, &op->group, AWAIT(&op->steps));
    if (op->needs_role)
        roles_load(store, op->change.ruling.by.number, &op->callers_roles, AWAIT(&op->steps));
}

static void check(void *context)
{
    struct operation *op = context;
    op->change.is_private = op->group.account_status.is_private;
    if (op->needs_role && !user_roles_moderate(&op->callers_roles, op->change.group.number))
        steps_fail(&op->steps, ERROR(STATUS_FORBIDDEN, "only the app or a moderator of this group "
                                                       "may set a role, or act for another user"));
    else if (op->change.wanted != ROLE_NONE && !profile_stands(&op->group))
        steps_fail(&op->steps, no_such_group());
}

static void commit(void *context)
{
    struct operation *op = context;
    roles_commit(op->service->store, &op->change, &op->commit, AWAIT(&op->steps));
}

static const struct error *refusal(const struct operation *op, struct error *error)
{
    enum write_outcome outcome = op->commit.outcome;
    if (outcome == WRITE_BANNED)
        return error_format(error, STATUS_BANNED, "this user is banned from the group");
    if (outcome == WRITE_UNASKED)
        return error_format(error, STATUS_FORBIDDEN,
                            "only the app may add a user who has not asked to join");
    if (outcome == WRITE_OVER_LIMIT && op->commit.role == ROLE_REQUESTED)
        return error_format(error, STATUS_LIMIT, "a user can have at most %d open requests to join",
                            JOIN_REQUESTS_MAX);
    if (outcome == WRITE_ERASED && op->change.wanted == ROLE_NONE)
        return NULL; /* the erasure takes it back */
    struct entry_change entry = {op->change.user, .entry.collection = COLLECTION_GROUPS};
    return entries_refusal(&entry, outcome, error);
}

static void finish(void *context)
{
    struct operation *op = context;
    op->finish.work.entry = (struct outbox_entry){
        .kind = OUTBOX_ENTRY, .id = op->commit.outbox_id, .actor = op->change.user};
    if (!steps_fail(&op->steps, refusal(op, &(struct error){0})) && op->commit.outbox_id != 0)
        finish_write(op->service, &op->finish, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    user_roles_fini(&op->callers_roles);
    if (error == NULL && op->commit.role == ROLE_REQUESTED)
        exchange_send_json(op->exchange, 202,
                           json_pack("{s:s}", "role", role_name(ROLE_REQUESTED)));
    else
        exchange_send_nothing(op->exchange, error);
}

static bool read_body(const struct request *request, struct role_change *change,
                      struct error *error)
{
    static const char *const fields[] = {"role", "reason", NULL};
    change->wanted = (enum role)request->variant;
    json_t *object =
        request_optional_object(request, fields + (change->wanted == ROLE_NONE), error);
    const json_t *role = field_get(object, "role");
    bool valid =
        object != NULL && request_ruling(request, object, &change->ruling, error) &&
        (role == NULL || role_parse(json_string_value(role), ROLE_BANNED, &change->wanted, error));
    json_decref(object);
    return valid;
}

static bool choose_changer(const struct request *request, struct operation *op, struct error *error)
{
    const struct actor *actor = &request->actor;
    struct role_change *change = &op->change;
    bool sets_role = change->wanted > ROLE_NONE;
    if (actor->user.number == change->user.number) {
        change->changer = CHANGER_USER;
        return request_check_usual(request, error) &&
               (change->wanted <= ROLE_MEMBER ||
                error_set(error, STATUS_FORBIDDEN, "nobody may give themselves that role"));
    }
    bool may_add = actor->is_app && request_check_usual(request, &(struct error){0});
    change->changer = may_add ? CHANGER_APP : CHANGER_MODERATOR;
    op->needs_role = !actor->is_app && !actor->moderates;
    return !actor->is_app || !sets_role || request_check_moderates(request, error);
}

bool set_member(struct request *request, struct error *error)
{
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    op->exchange = request->exchange;
    op->service = request->service;
    if (!request_path_group(request, &op->change.group, error) ||
        !request_user(request, "the user id in the path", request->target.segments[3],
                      &op->change.user, error) ||
        !read_body(request, &op->change, error) || !choose_changer(request, op, error))
        return false;
    steps_run(&op->steps, steps, end, op);
    return true;
}
