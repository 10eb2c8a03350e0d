#include "http/request.h"

#include "feed/content.h"
#include "feed/id.h"

bool request_user(const struct request *request, const char *field, const char *name,
                  struct user *user, struct error *error)
{
    return user_init(user, request->service->process->hash_key, field, name, strlen(name), error);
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

json_t *request_object(const struct request *request, const char *const *fields,
                       struct error *error)
{
    if (request->body.size > 0)
        return content_parse_object(request->body.data, request->body.size, fields, error);
    error_format(error, STATUS_INVALID,
                 "the body is empty; send a JSON object, such as one with %s", fields[0]);
    return NULL;
}

bool request_has_no_fields(const struct request *request, struct error *error)
{
    static const char *const none[] = {NULL};
    if (request->body.size == 0)
        return true;
    json_t *object = content_parse_object(request->body.data, request->body.size, none, error);
    bool valid = object != NULL;
    json_decref(object);
    return valid;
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

/* A list with commas of two words, which stand for the flags 1 and 2. */
static bool read_flags(const struct request *request, const char *name, const char *const words[2],
                       unsigned *flags, struct error *error)
{
    const char *list = target_value(&request->target, name);
    if (list != NULL)
        *flags = 0;
    for (size_t size; list != NULL; list = list[size] == ',' ? list + size + 1 : NULL) {
        size = strcspn(list, ",");
        unsigned flag = 0;
        for (unsigned i = 0; i < 2; i++)
            flag |= (unsigned)(strlen(words[i]) == size && memcmp(words[i], list, size) == 0) << i;
        if (flag == 0)
            return error_set(error, STATUS_INVALID,
                             "%s must be %s, %s, or both with a comma between", name, words[0],
                             words[1]);
        *flags |= flag;
    }
    return true;
}

bool request_exclusions(const struct request *request, unsigned *exclude, struct error *error)
{
    return read_flags(request, "exclude", (const char *const[]){"replies", "reposts"}, exclude,
                      error);
}

bool request_with(const struct request *request, unsigned *with, struct error *error)
{
    if (!read_flags(request, "with", (const char *const[]){"liked", "reposted"}, with, error))
        return false;
    return *with == 0 || !request->actor.is_app ||
           error_set(error, STATUS_INVALID, "with needs a user: a server key needs ?user=ID here");
}

const struct requester *request_requester(const struct request *request)
{
    return exchange_requester(request->exchange, request->actor.user.number);
}
