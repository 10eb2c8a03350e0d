#include "http/request.h"

#include "feed/content.h"
#include "feed/cursor.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "feed/source.h"
#include "store/data/relations.h"

bool request_check_ready(const struct request *request, struct error *error)
{
    return service_check_schema(request->service, error) &&
           (service_is_ready(request->service) ||
            error_set(error, STATUS_UNAVAILABLE, "feedd has not reached PostgreSQL yet"));
}

bool request_check_usual(const struct request *request, struct error *error)
{
    return request->unusual.status == STATUS_OK ||
           error_set(error, request->unusual.status, "%s", request->unusual.detail);
}

bool request_check_moderates(const struct request *request, struct error *error)
{
    return request->actor.moderates ||
           error_set(error, STATUS_FORBIDDEN,
                     request->actor.is_app ? "the key lacks the right \"moderate\""
                                           : "only the app, or a token with the scope "
                                             "\"moderate\", may do this");
}

bool request_ruling(const struct request *request, const json_t *object, struct ruling *ruling,
                    struct error *error)
{
    *ruling = (struct ruling){request->actor.user, .key = request->credential.key_name};
    return field_read_text(object, "reason", ruling->reason, REASON_MAX, error);
}

bool request_user(const struct request *request, const char *field, const char *name,
                  struct user *user, struct error *error)
{
    return user_init(user, request->service->process->hash_key, field, name, strlen(name), error);
}

bool request_users(const struct request *request, const char *name,
                   struct user users[PAGE_LIMIT_MAX], size_t *count, struct error *error)
{
    for (size_t i = 0; i < request->target.parameter_count; i++) {
        const struct parameter *parameter = &request->target.parameters[i];
        if (strcmp(parameter->name, name) != 0)
            continue;
        if (*count == PAGE_LIMIT_MAX)
            return error_set(error, STATUS_INVALID, "%s is given more than %d times", name,
                             PAGE_LIMIT_MAX);
        if (!request_user(request, name, parameter->value, &users[(*count)++], error))
            return false;
    }
    return *count > 0 ||
           error_set(error, STATUS_INVALID, "%s is missing: give it once for each user", name);
}

static void add_id_once(struct post_ids *posts, int64_t id)
{
    for (size_t i = 0; i < posts->count; i++)
        if (posts->ids[i] == id)
            return;
    posts->ids[posts->count++] = id;
}

bool request_post_ids(const struct request *request, const char *name, struct post_ids *posts,
                      struct error *error)
{
    const char *list = target_value(&request->target, name);
    posts->count = 0;
    for (size_t given = 1; list != NULL; given++) {
        size_t size = strcspn(list, ",");
        int64_t id;
        if (given > PAGE_LIMIT_MAX)
            return error_set(error, STATUS_INVALID, "%s has more than %d", name, PAGE_LIMIT_MAX);
        if (!id_parse(list, size, &id))
            return error_set(error, STATUS_INVALID, "%s: number %zu is not a post id", name, given);
        add_id_once(posts, id);
        list = list[size] == ',' ? list + size + 1 : NULL;
    }
    return true;
}

bool request_path_user(const struct request *request, struct user *user, struct error *error)
{
    return request_user(request, "the user id in the path", request->target.segments[1], user,
                        error);
}

bool request_path_post(const struct request *request, struct post_name *name, struct error *error)
{
    const char *const *segments = request->target.segments;
    *name = (struct post_name){0};
    if (strcmp(segments[0], "post") == 0)
        return id_parse(segments[1], strlen(segments[1]), &name->id) ||
               error_set(error, STATUS_INVALID,
                         "the post id in the path must be a number of up to 63 bits");
    if (!request_path_user(request, &name->author, error) ||
        !name_check("the key in the path", segments[3], strlen(segments[3]), POST_KEY_MAX, error))
        return false;
    memcpy(name->key, segments[3], strlen(segments[3]));
    return true;
}

bool request_other_user(const struct request *request, struct user *user, struct error *error)
{
    const struct target *target = &request->target;
    return request_user(request, "the user id in the path",
                        target->segments[target->segment_count - 1], user, error) &&
           (user->number != request->actor.user.number ||
            error_set(error, STATUS_INVALID, "the user id in the path is the caller's own"));
}

bool request_path_group(const struct request *request, struct user *group, struct error *error)
{
    if (!request_user(request, "the name in the path", request->target.segments[1], group, error))
        return false;
    group->number = group_number(request->service->process->hash_key, group->name);
    return true;
}

bool request_path_entry(const struct request *request, int index, struct entry *entry,
                        struct error *error)
{
    const struct target *target = &request->target;
    size_t at = index < 0 ? target->segment_count - (size_t)-index : (size_t)index;
    return entry_set_name(entry, request->service->process->hash_key, "the name in the path",
                          target->segments[at], error);
}

bool request_path_feed(const struct request *request, enum feed_kind kind, struct feed_name *name,
                       struct error *error)
{
    struct entry entry = {.collection = kind == FEED_TOPIC ? COLLECTION_TOPICS : COLLECTION_LISTS};
    name->kind = kind;
    switch (kind) {
    case FEED_HOME:
    case FEED_PUBLIC:
        return true;
    case FEED_TOPIC:
    case FEED_LIST:
        if (!request_path_entry(request, 1, &entry, error))
            return false;
        name->subject.number = entry.target;
        return true;
    case FEED_GROUP:
        return request_path_group(request, &name->subject, error);
    case FEED_QUOTES:
    case FEED_REPLIES:
        return request_path_post(request, &name->post, error);
    case FEED_BOOKMARKS:
        name->subject = request->actor.user;
        return true;
    case FEED_AUTHOR:
    case FEED_LIKES:
    case FEED_PINS:
        break;
    }
    return request_path_user(request, &name->subject, error);
}

json_t *request_object(const struct request *request, const char *const *fields,
                       struct error *error)
{
    if (request->body.size > 0)
        return content_parse_object(request->body.data, request->body.size, fields, error);
    error_format(error, STATUS_INVALID,
                 "the body is empty; send a JSON object, such as one with %s", fields[0]);
    return NULL;
}

json_t *request_optional_object(const struct request *request, const char *const *fields,
                                struct error *error)
{
    return request->body.size > 0 ? request_object(request, fields, error) : json_object();
}

bool request_has_no_fields(const struct request *request, struct error *error)
{
    static const char *const none[] = {NULL};
    if (request->body.size == 0)
        return true;
    json_t *object = request_object(request, none, error);
    bool valid = object != NULL;
    json_decref(object);
    return valid;
}

bool request_retry_key(const struct request *request, char key[RETRY_KEY_MAX + 1],
                       struct error *error)
{
    struct bytes header = request->headers[HEADER_IDEMPOTENCY_KEY];
    key[0] = '\0';
    if (header.data == NULL)
        return true;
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

bool request_until_in(const struct request *request, const json_t *object, int64_t *until_ms,
                      struct error *error)
{
    return field_read_time(object, "until", until_ms, error) &&
           (*until_ms == 0 || *until_ms > process_time_ms(request->service->process) ||
            error_set(error, STATUS_INVALID, "until is in the past"));
}

bool request_until(const struct request *request, int64_t *until_ms, struct error *error)
{
    static const char *const fields[] = {"until", NULL};
    json_t *object = request_optional_object(request, fields, error);
    bool valid = object != NULL && request_until_in(request, object, until_ms, error);
    json_decref(object);
    return valid;
}

bool request_walk(const struct request *request, struct walk *walk, struct error *error)
{
    const char *cursor = target_value(&request->target, "cursor");
    const char *since = target_value(&request->target, "since");
    *walk = walk_from_top();
    if (cursor != NULL && since != NULL)
        return error_set(error, STATUS_INVALID,
                         "cursor and since cannot be combined; pass cursor alone");
    if (since != NULL && !walk_from_newer(walk, since))
        return error_set(error, STATUS_INVALID, "since is not the \"newer\" of a page");
    return cursor == NULL || walk_from_next(walk, cursor) ||
           error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a page of this kind");
}

bool request_position(const struct request *request, struct list_position *position,
                      struct error *error)
{
    const char *cursor = target_value(&request->target, "cursor");
    *position = LIST_START;
    return cursor == NULL || list_position_from_next(position, cursor) ||
           error_set(error, STATUS_INVALID, "cursor is not the \"next\" of such a list");
}

bool request_limit(const struct request *request, size_t *limit, struct error *error)
{
    const char *text = target_value(&request->target, "limit");
    int64_t value = PAGE_LIMIT_DEFAULT;
    if (text != NULL &&
        (!id_parse(text, strlen(text), &value) || value < 1 || value > PAGE_LIMIT_MAX))
        return error_set(error, STATUS_INVALID, "limit must be a whole number from 1 to %d",
                         PAGE_LIMIT_MAX);
    *limit = (size_t)value;
    return true;
}

bool request_flag(const struct request *request, const char *name, bool *flag, struct error *error)
{
    const char *value = target_value(&request->target, name);
    if (value == NULL)
        return true;
    *flag = strcmp(value, "true") == 0;
    return *flag || strcmp(value, "false") == 0 ||
           error_set(error, STATUS_INVALID, "%s must be true or false", name);
}

/* A list with commas of some of `words`, each of which stands for the next bit. */
static bool read_flags(const struct request *request, const char *name, const struct words *words,
                       unsigned *flags, struct error *error)
{
    const char *list = target_value(&request->target, name);
    if (list != NULL)
        *flags = 0;
    for (size_t size; list != NULL; list = list[size] == ',' ? list + size + 1 : NULL) {
        size = strcspn(list, ",");
        int index = words_find(words, (struct word){list, size});
        if (index < 0)
            return error_set(error, STATUS_INVALID, "%s must be one or more of %s", name,
                             words->text);
        *flags |= 1U << index;
    }
    return true;
}

bool request_exclusions(const struct request *request, unsigned *exclude, struct error *error)
{
    static const struct words words = {"replies,reposts,outside_replies"};
    return read_flags(request, "exclude", &words, exclude, error);
}

bool request_with(const struct request *request, unsigned *with, struct error *error)
{
    static const struct words words = {
        "liked,reposted,bookmarked,reactions,vote,parent,previews,profiles,hidden"};
    if (!read_flags(request, "with", &words, with, error))
        return false;
    return !(*with & WITH_OWN) || actor_is_user(&request->actor) ||
           error_set(error, STATUS_INVALID,
                     "without ?user=ID, with takes only parent, previews and profiles");
}

bool request_with_profiles(const struct request *request, bool *wanted, struct error *error)
{
    const char *with = target_value(&request->target, "with");
    *wanted = with != NULL;
    return with == NULL || strcmp(with, "profiles") == 0 ||
           error_set(error, STATUS_INVALID, "with must be profiles here");
}

bool request_list_with(const struct request *request, struct visible_posts *list,
                       struct error *error)
{
    list->kinds = service_reaction_kinds(request->service);
    return request_with(request, &list->with, error);
}

const struct requester *request_requester(const struct request *request)
{
    return exchange_requester(request->exchange, request->actor.user.number);
}
