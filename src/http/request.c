#include "http/request.h"

#include "feed/content.h"
#include "feed/id.h"

bool request_user(const struct request *request, const char *field, const char *name,
                  struct user *user, struct error *error)
{
    return user_init(user, request->service->process->cluster.hash_key, field, name, strlen(name),
                     error);
}

bool request_path_user(const struct request *request, struct user *user, struct error *error)
{
    return request_user(request, "the user id in the path", request->target.segments[1], user,
                        error);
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
