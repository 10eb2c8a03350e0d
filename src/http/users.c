/* Users, and the relations between them. */
#include "http/handlers.h"
#include "service/read_user.h"
#include "service/relate.h"

/* Takes over `body`, which is NULL after an error. */
static void send_result(struct exchange *exchange, json_t *body, const struct error *error)
{
    if (error != NULL)
        exchange_fail(exchange, error);
    else
        exchange_send_json(exchange, 200, body);
}

struct shown_user {
    struct user user;
    struct profile profile;
    bool with_delivery;
    int64_t threshold;
};

static json_t *render_user(const struct shown_user *shown)
{
    const struct profile *profile = &shown->profile;
    const char *delivery = delivery_is_pull(profile->followers, shown->threshold) ? "pull" : "push";
    return json_pack("{s:s, s:I, s:I, s:I, s:b, s:s, s:s*}", "id", shown->user.name, "followers",
                     (json_int_t)profile->followers, "following", (json_int_t)profile->following,
                     "posts", (json_int_t)profile->posts, "private", false, "state", "active",
                     "delivery", shown->with_delivery ? delivery : NULL);
}

static void send_user(void *exchange, const struct error *error)
{
    send_result(exchange, error == NULL ? render_user(exchange_state(exchange)) : NULL, error);
}

bool get_user(struct request *request, struct error *error)
{
    struct shown_user *shown = exchange_new_state(request->exchange, sizeof *shown);
    if (!request_path_user(request, &shown->user, error))
        return false;
    shown->with_delivery = request->credential.is_server_key;
    shown->threshold = view_read(request->service->process->view).live.fanout_threshold;
    read_profile(request->service, &request->actor, &shown->user, &shown->profile, send_user,
                 request->exchange);
    return true;
}

static json_t *render_list(const struct user_list *list)
{
    json_t *names = json_array();
    for (size_t i = 0; i < list->related.users.count; i++)
        if (list->profiles[i].name[0] != '\0')
            json_array_append_new(names, json_string(list->profiles[i].name));
    struct cursor_text next = list_position_to_next(&list->related.next);
    return json_pack("{s:o, s:s?}", "users", names, "next", list->related.more ? next.text : NULL);
}

static void send_list(void *exchange, const struct error *error)
{
    struct user_list *list = exchange_state(exchange);
    json_t *body = error == NULL ? render_list(list) : NULL;
    user_list_fini(list);
    send_result(exchange, body, error);
}

bool get_user_list(struct request *request, struct error *error)
{
    struct user_list *list = exchange_new_state(request->exchange, sizeof *list);
    list->kind = (enum relation_kind)request->variant;
    list->position = LIST_START;
    const char *cursor = target_value(&request->target, "cursor");
    if (cursor != NULL && !list_position_from_next(&list->position, cursor))
        return error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a list of users");

    struct user owner = request->actor.user;
    bool names_owner = request->target.segment_count > 1;
    if (!request_limit(request, &list->limit, error) ||
        (names_owner && !request_path_user(request, &owner, error)))
        return false;
    read_user_list(request->service, &request->actor, &owner, list, send_list, request->exchange);
    return true;
}

struct relationships {
    size_t count;
    struct user users[PAGE_LIMIT_MAX];
    struct relation relations[PAGE_LIMIT_MAX];
    struct join loads;
};

static json_t *render_relationships(const struct relationships *all)
{
    json_t *list = json_array();
    for (size_t i = 0; i < all->count; i++) {
        const struct relation *relation = &all->relations[i];
        json_array_append_new(list, json_pack("{s:s, s:b, s:b, s:b, s:b}", "id", all->users[i].name,
                                              "following", relation->following, "followed_by",
                                              relation->followed_by, "muting", relation->muting,
                                              "blocking", relation->blocking));
    }
    return json_pack("{s:o}", "relationships", list);
}

static void send_relationships(void *exchange, const struct error *error)
{
    send_result(exchange, error == NULL ? render_relationships(exchange_state(exchange)) : NULL,
                error);
}

bool get_relationships(struct request *request, struct error *error)
{
    struct relationships *all = exchange_new_state(request->exchange, sizeof *all);
    for (size_t i = 0; i < request->target.parameter_count; i++) {
        const struct parameter *parameter = &request->target.parameters[i];
        if (strcmp(parameter->name, "id") != 0)
            continue;
        if (all->count == PAGE_LIMIT_MAX)
            return error_set(error, STATUS_INVALID, "id is given more than %d times",
                             PAGE_LIMIT_MAX);
        if (!request_user(request, "id", parameter->value, &all->users[all->count++], error))
            return false;
    }
    if (all->count == 0)
        return error_set(error, STATUS_INVALID, "id is missing: give it once for each user");
    join_init(&all->loads, send_relationships, request->exchange);
    read_relations(request->service, &request->actor.user, all->users, all->count, all->relations,
                   &all->loads);
    return true;
}

static bool change_relation(struct request *request, bool wanted, struct error *error)
{
    struct relation_change change = {
        .actor = request->actor.user,
        .kind = (enum relation_kind)request->variant,
        .wanted = wanted,
    };
    if (!request_path_user(request, &change.other, error) || !request_has_no_fields(request, error))
        return false;
    if (change.other.number == change.actor.number)
        return error_set(error, STATUS_INVALID, "the user id in the path is the caller's own");
    relate(request->service, &change, exchange_send_nothing, request->exchange);
    return true;
}

bool begin_relation(struct request *request, struct error *error)
{
    return change_relation(request, true, error);
}

bool end_relation(struct request *request, struct error *error)
{
    return change_relation(request, false, error);
}
