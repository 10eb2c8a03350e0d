/* Single posts: creating, reading, editing, deleting and liking them. */
#include <stdlib.h>

#include "feed/fields.h"
#include "feed/id.h"
#include "http/handlers.h"
#include "service/write/change_post.h"
#include "service/write/like_post.h"
#include "service/write/publish.h"

/* Releases the post. */
static void send_post(struct exchange *exchange, int status, struct visible_post *visible,
                      const struct error *error)
{
    struct buf body = {0};
    struct words kinds = service_reaction_kinds(exchange_service(exchange));
    if (error == NULL)
        visible_post_render(visible, &kinds, &body);
    visible_post_fini(visible);
    exchange_send_result(exchange, status, &body, error);
}

struct posting {
    bool by_server_key;
    struct publication publication;
};

/* Only the app's back end gets a post that has been taken down by repeating its key. */
static void send_publication(void *exchange, const struct error *error)
{
    static const struct error hidden = {STATUS_NOT_FOUND, "this repeats a post that is hidden"};
    struct posting *posting = exchange_state(exchange);
    struct publication *publication = &posting->publication;
    if (error == NULL && publication->visible.post->hidden &&
        !publication->visible.post->links->traits.is_unreleased && !posting->by_server_key)
        error = &hidden;
    send_post(exchange, publication->created ? 201 : 200, &publication->visible, error);
}

static bool must_be_held(const struct request *request)
{
    return !request->credential.is_server_key &&
           view_read(request->service->process->view).live.holds_posts;
}

static bool read_new_post(const struct request *request, struct draft *draft, struct error *error)
{
    static const char *const fields[] = {
        "text", "data", "key", "reply_to", "repost_of", "held", "attachments", TRAIT_FIELDS, NULL};
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL &&
                 draft_init(draft, object, request->service->process->hash_key, error) &&
                 draft_settle(draft, error);
    json_decref(object);
    return valid;
}

bool create_post(struct request *request, struct error *error)
{
    char retry_key[RETRY_KEY_MAX + 1];
    struct draft draft = {0};
    if (!request_retry_key(request, retry_key, error) || !read_new_post(request, &draft, error)) {
        content_fini(&draft.content);
        return false;
    }
    draft.must_be_held = must_be_held(request);
    struct posting *posting = exchange_new_state(request->exchange, sizeof *posting);
    posting->by_server_key = request->credential.is_server_key;
    publish(request->service, &request->actor.user, &draft, retry_key[0] != '\0' ? retry_key : NULL,
            exchange_id(request->exchange), &posting->publication, send_publication,
            request->exchange);
    return true;
}

/* Only its owner may name a key in order to change its post. */
static bool read_name_to_change(const struct request *request, struct post_name *name,
                                struct error *error)
{
    return request_path_post(request, name, error) &&
           (!post_name_has_key(name) || actor_acts_for(&request->actor, name->author.number) ||
            error_set(error, STATUS_FORBIDDEN, "these posts are another user's"));
}

static void send_found_post(void *exchange, const struct error *error)
{
    struct visible_posts *found = exchange_state(exchange);
    struct buf body = {0};
    if (error == NULL) {
        visible_posts_open(found, 0, &body);
        buf_printf(&body, "%s}", found->profiles.size > 0 ? found->profiles.data : "");
    }
    visible_posts_fini(found);
    exchange_send_result(exchange, 200, &body, error);
}

bool get_post(struct request *request, struct error *error)
{
    struct post_name name;
    struct visible_posts *found = exchange_new_state(request->exchange, sizeof *found);
    if (!request_path_post(request, &name, error) || !request_list_with(request, found, error))
        return false;
    read_post(request->service, &request->actor, &name, found, send_found_post, request->exchange);
    return true;
}

static bool check_edit_rights(const struct request *request, const json_t *object,
                              struct error *error)
{
    bool moderates = field_get(object, "hidden") != NULL;
    bool has_reason = field_get(object, "reason") != NULL;
    if ((moderates || field_get(object, "meta") != NULL) && !request->actor.is_app)
        return error_set(error, STATUS_FORBIDDEN,
                         "only the app may set hidden or meta: a server key, with no user");
    if (has_reason && !moderates)
        return error_set(error, STATUS_INVALID, "reason needs hidden");
    return (!moderates || request_check_moderates(request, error)) &&
           ((moderates && json_object_size(object) == 1U + has_reason) ||
            request_check_usual(request, error));
}

static bool read_edit(const struct request *request, const json_t *object, struct post_edit *edit,
                      struct error *error)
{
    if (!field_read_choice(object, "hidden", &edit->hidden, error) ||
        !traits_read_reply_policy(object, &edit->reply_policy, error) ||
        !check_edit_rights(request, object, error) ||
        !request_ruling(request, object, &edit->ruling, error))
        return false;
    edit->ruling.holds_a_change = must_be_held(request);
    if (!content_read_data(object, "meta", META_MAX, &edit->meta, error))
        return false;
    if (!content_init(&edit->content, object, error)) {
        free(edit->meta);
        return false;
    }
    return edit->content.text != NULL || edit->content.data != NULL || edit->meta != NULL ||
           edit->reply_policy != NULL || edit->hidden != CHOICE_UNCHANGED ||
           error_set(error, STATUS_INVALID, "an edit needs text or data, or reply_policy");
}

static void send_edited_post(void *exchange, const struct error *error)
{
    send_post(exchange, 200, exchange_state(exchange), error);
}

bool patch_post(struct request *request, struct error *error)
{
    static const char *const fields[] = {"text", "data", "reply_policy", "hidden", "reason",
                                         "meta", NULL};
    struct post_name name;
    struct post_edit edit;
    json_t *object =
        read_name_to_change(request, &name, error) ? request_object(request, fields, error) : NULL;
    bool valid = object != NULL && read_edit(request, object, &edit, error);
    json_decref(object);
    if (!valid)
        return false;
    struct visible_post *edited = exchange_new_state(request->exchange, sizeof *edited);
    edit_post(request->service, &request->actor, &name, &edit, edited, send_edited_post,
              request->exchange);
    return true;
}

bool remove_post(struct request *request, struct error *error)
{
    struct post_name name;
    if (!read_name_to_change(request, &name, error) || !request_has_no_fields(request, error))
        return false;
    delete_post(request->service, &request->actor, &name, exchange_send_nothing, request->exchange);
    return true;
}

bool set_like(struct request *request, struct error *error)
{
    struct post_name post;
    if (!request_path_post(request, &post, error) || !request_has_no_fields(request, error))
        return false;
    like_post(request->service, &request->actor.user, &post, request->variant,
              exchange_send_nothing, request->exchange);
    return true;
}

struct several_posts {
    struct post_ids asked;
    struct visible_posts posts;
};

static void send_several_posts(void *exchange, const struct error *error)
{
    struct several_posts *several = exchange_state(exchange);
    struct buf body = {0};
    if (error == NULL) {
        buf_add_string(&body, "{");
        visible_posts_render(&several->posts, &body);
        buf_add_string(&body, "}");
    }
    visible_posts_fini(&several->posts);
    exchange_send_result(exchange, 200, &body, error);
}

bool get_posts(struct request *request, struct error *error)
{
    struct several_posts *several = exchange_new_state(request->exchange, sizeof *several);
    if (target_value(&request->target, "ids") == NULL)
        return error_set(error, STATUS_INVALID,
                         "ids is missing: give post ids with commas between them");
    if (!request_post_ids(request, "ids", &several->asked, error) ||
        !request_list_with(request, &several->posts, error))
        return false;
    read_posts(request->service, &request->actor, several->asked.ids, several->asked.count,
               &several->posts, send_several_posts, request->exchange);
    return true;
}
