/* Single posts: creating, reading, editing and deleting them. */
#include <stdio.h>

#include "feed/id.h"
#include "http/handlers.h"
#include "service/change_post.h"
#include "service/publish.h"

/* Releases the post. */
static void send_post(struct exchange *exchange, int status, struct rendered_post *post,
                      const struct error *error)
{
    if (error == NULL && post->deleted)
        error = no_such_post();
    if (error != NULL) {
        exchange_fail(exchange, error);
    } else {
        struct buf body = {0};
        buf_add(&body, post->json, post->size);
        exchange_send(exchange, status, CONTENT_TYPE_JSON, &body);
    }
    cached_release(post);
}

static bool read_content(const struct request *request, const char *const *fields,
                         struct content *content, struct error *error)
{
    if (request->body.size == 0)
        return error_set(error, STATUS_INVALID,
                         "the body is empty; send a JSON object with text or data");
    json_t *object = content_parse_object(request->body.data, request->body.size, fields, error);
    bool valid = object != NULL && content_init(content, object, error);
    json_decref(object);
    return valid;
}

static bool read_retry_key(struct bytes header, char key[RETRY_KEY_MAX + 1], struct error *error)
{
    if (header.size == 0 || header.size > RETRY_KEY_MAX)
        return error_set(error, STATUS_INVALID, "Idempotency-Key must have 1 to %d characters",
                         RETRY_KEY_MAX);
    for (size_t i = 0; i < header.size; i++)
        if ((unsigned char)header.data[i] < ' ' || (unsigned char)header.data[i] > '~')
            return error_set(error, STATUS_INVALID, "Idempotency-Key must be printable ASCII");
    memcpy(key, header.data, header.size);
    key[header.size] = '\0';
    return true;
}

static void send_publication(void *exchange, const struct error *error)
{
    const struct publication *publication = exchange_state(exchange);
    send_post(exchange, publication->created ? 201 : 200, publication->post, error);
}

bool create_post(struct request *request, struct error *error)
{
    static const char *const fields[] = {"text", "data", "key", NULL};
    char retry_key[RETRY_KEY_MAX + 1];
    bool has_retry_key = request->idempotency_key.data != NULL;
    struct content content = {0};
    if ((has_retry_key && !read_retry_key(request->idempotency_key, retry_key, error)) ||
        !read_content(request, fields, &content, error) || !content_check_new(&content, error)) {
        content_fini(&content);
        return false;
    }
    struct publication *publication = exchange_new_state(request->exchange, sizeof *publication);
    publish(request->service, &request->actor.user, &content, has_retry_key ? retry_key : NULL,
            publication, send_publication, request->exchange);
    return true;
}

/* From /post/{id} or /users/{id}/posts/{key}. Only its owner may name a key in order to change it.
 */
static bool read_post_name(const struct request *request, bool to_change, struct post_name *name,
                           struct error *error)
{
    const char *const *segments = request->target.segments;
    *name = (struct post_name){0};
    if (request->target.segment_count == 2)
        return id_parse(segments[1], strlen(segments[1]), &name->id) ||
               error_set(error, STATUS_INVALID,
                         "the post id in the path must be a number of up to 63 bits");

    struct user author;
    if (!request_path_user(request, &author, error) ||
        !name_check("the key in the path", segments[3], strlen(segments[3]), POST_KEY_MAX, error))
        return false;
    if (to_change && !actor_acts_for(&request->actor, author.number))
        return error_set(error, STATUS_FORBIDDEN, "these posts are another user's");
    name->author = author.number;
    snprintf(name->key, sizeof name->key, "%s", segments[3]);
    return true;
}

struct one_post {
    struct rendered_post *post;
};

static void send_one_post(void *exchange, const struct error *error)
{
    const struct one_post *found = exchange_state(exchange);
    send_post(exchange, 200, found->post, error);
}

bool get_post(struct request *request, struct error *error)
{
    struct post_name name;
    if (!read_post_name(request, false, &name, error))
        return false;
    struct one_post *found = exchange_new_state(request->exchange, sizeof *found);
    read_post(request->service, &request->actor, &name, &found->post, send_one_post,
              request->exchange);
    return true;
}

bool patch_post(struct request *request, struct error *error)
{
    static const char *const fields[] = {"text", "data", NULL};
    struct post_name name;
    struct content changes;
    if (!read_post_name(request, true, &name, error) ||
        !read_content(request, fields, &changes, error))
        return false;
    if (changes.text == NULL && changes.data == NULL)
        return error_set(error, STATUS_INVALID, "an edit needs text or data");
    struct one_post *edited = exchange_new_state(request->exchange, sizeof *edited);
    edit_post(request->service, &request->actor, &name, &changes, &edited->post, send_one_post,
              request->exchange);
    return true;
}

bool remove_post(struct request *request, struct error *error)
{
    struct post_name name;
    if (!read_post_name(request, true, &name, error) || !request_has_no_fields(request, error))
        return false;
    delete_post(request->service, &request->actor, &name, exchange_send_nothing, request->exchange);
    return true;
}

struct several_posts {
    size_t count;
    int64_t ids[PAGE_LIMIT_MAX];
    struct rendered_post *posts[PAGE_LIMIT_MAX];
};

static void add_id_once(struct several_posts *several, int64_t id)
{
    for (size_t i = 0; i < several->count; i++)
        if (several->ids[i] == id)
            return;
    several->ids[several->count++] = id;
}

static bool read_ids(const char *list, struct several_posts *several, struct error *error)
{
    if (list == NULL)
        return error_set(error, STATUS_INVALID,
                         "ids is missing: give post ids with commas between them");
    for (size_t given = 1;; given++) {
        size_t size = strcspn(list, ",");
        int64_t id;
        if (given > PAGE_LIMIT_MAX)
            return error_set(error, STATUS_INVALID, "ids has more than %d", PAGE_LIMIT_MAX);
        if (!id_parse(list, size, &id))
            return error_set(error, STATUS_INVALID, "ids: number %zu is not a post id", given);
        add_id_once(several, id);
        if (list[size] == '\0')
            return true;
        list += size + 1;
    }
}

static void send_several_posts(void *exchange, const struct error *error)
{
    if (error != NULL) {
        exchange_fail(exchange, error);
        return;
    }
    struct several_posts *several = exchange_state(exchange);
    struct buf body = {0};
    buf_add_string(&body, "{\"posts\":");
    rendered_posts_join(&body, several->posts, several->count);
    buf_add_string(&body, "}");
    for (size_t i = 0; i < several->count; i++)
        cached_release(several->posts[i]);
    exchange_send(exchange, 200, CONTENT_TYPE_JSON, &body);
}

bool get_posts(struct request *request, struct error *error)
{
    struct several_posts *several = exchange_new_state(request->exchange, sizeof *several);
    if (!read_ids(target_value(&request->target, "ids"), several, error))
        return false;
    read_posts(request->service, &request->actor, several->ids, several->count, several->posts,
               send_several_posts, request->exchange);
    return true;
}
