/* Lists of users: a user's relations, who likes a post, and those that entries name. */
#include "feed/cursor.h"
#include "feed/fields.h"
#include "http/handlers.h"
#include "service/read/list_users.h"

struct list_answer {
    struct user_list list;
    const char *field;
};

static void render_list(const struct list_answer *answer, struct buf *out)
{
    const struct user_list *list = &answer->list;
    buf_printf(out, "{\"%s\":[", answer->field);
    for (size_t i = 0, shown = 0; i < list->related.users.count; i++) {
        if (list->users[i].profile.name[0] == '\0')
            continue;
        buf_add_string(out, shown++ > 0 ? "," : "");
        text_render(list->users[i].profile.name, out);
    }
    if (list->related.more)
        buf_printf(out, "],\"next\":\"%s\"", list_position_to_next(&list->related.next).text);
    else
        buf_add_string(out, "],\"next\":null");
    buf_printf(out, "%s}", list->with_profiles ? list->profiles.data : "");
}

static void send_list(void *exchange, const struct error *error)
{
    struct list_answer *answer = exchange_state(exchange);
    struct buf body = {0};
    if (error == NULL)
        render_list(answer, &body);
    user_list_fini(&answer->list);
    exchange_send_result(exchange, 200, &body, error);
}

static struct user_list *new_list(struct request *request, const char *field, struct error *error)
{
    struct list_answer *answer = exchange_new_state(request->exchange, sizeof *answer);
    struct user_list *list = &answer->list;
    answer->field = field;
    bool valid = request_position(request, &list->position, error) &&
                 request_limit(request, &list->limit, error) &&
                 request_with_profiles(request, &list->with_profiles, error);
    return valid ? list : NULL;
}

bool get_user_list(struct request *request, struct error *error)
{
    struct user owner = request->actor.user;
    bool names_owner = request->target.segment_count > 1;
    struct user_list *list = new_list(request, "users", error);
    if (list == NULL || (names_owner && !request_path_user(request, &owner, error)))
        return false;
    list_related_users(request->service, &request->actor, &owner,
                       (enum relation_kind)request->variant, list, send_list, request->exchange);
    return true;
}

bool get_likers(struct request *request, struct error *error)
{
    struct post_name post;
    struct user_list *list = new_list(request, "users", error);
    if (list == NULL || !request_path_post(request, &post, error))
        return false;
    list_likers(request->service, &request->actor, &post, list, send_list, request->exchange);
    return true;
}

bool answer_with_entry_users(struct request *request, const char *field,
                             const struct entry_query *query, const struct post_name *post,
                             struct error *error)
{
    struct user_list *list = new_list(request, field, error);
    if (list == NULL)
        return false;
    list_entry_users(request->service, &request->actor, query, post, list, send_list,
                     request->exchange);
    return true;
}
