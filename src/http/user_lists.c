/* Lists of users: a user's relations, and who likes a post. */
#include "feed/cursor.h"
#include "http/handlers.h"
#include "service/read/list_users.h"

static json_t *render_list(const struct user_list *list)
{
    json_t *names = json_array();
    for (size_t i = 0; i < list->related.users.count; i++)
        if (list->users[i].profile.name[0] != '\0')
            json_array_append_new(names, json_string(list->users[i].profile.name));
    struct cursor_text next = list_position_to_next(&list->related.next);
    return json_pack("{s:o, s:s?}", "users", names, "next", list->related.more ? next.text : NULL);
}

static void send_list(void *exchange, const struct error *error)
{
    struct user_list *list = exchange_state(exchange);
    json_t *body = error == NULL ? render_list(list) : NULL;
    user_list_fini(list);
    exchange_send_json_result(exchange, 200, body, error);
}

static struct user_list *new_list(struct request *request, struct error *error)
{
    struct user_list *list = exchange_new_state(request->exchange, sizeof *list);
    list->position = LIST_START;
    const char *cursor = target_value(&request->target, "cursor");
    if (cursor != NULL && !list_position_from_next(&list->position, cursor)) {
        error_format(error, STATUS_INVALID, "cursor is not the \"next\" of a list of users");
        return NULL;
    }
    return request_limit(request, &list->limit, error) ? list : NULL;
}

bool get_user_list(struct request *request, struct error *error)
{
    struct user owner = request->actor.user;
    bool names_owner = request->target.segment_count > 1;
    struct user_list *list = new_list(request, error);
    if (list == NULL || (names_owner && !request_path_user(request, &owner, error)))
        return false;
    list_related_users(request->service, &request->actor, &owner,
                       (enum relation_kind)request->variant, list, send_list, request->exchange);
    return true;
}

bool get_likers(struct request *request, struct error *error)
{
    struct post_name post;
    struct user_list *list = new_list(request, error);
    if (list == NULL || !request_path_post(request, &post, error))
        return false;
    list_likers(request->service, &request->actor, &post, list, send_list, request->exchange);
    return true;
}
