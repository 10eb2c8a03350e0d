#include "notifications/inbox.h"

#include <string.h>

#include "base/mem.h"

static const char *const senders_names[] = {
    [FROM_EVERYONE] = "everyone",
    [FROM_FOLLOWING] = "following",
    [FROM_NOBODY] = "nobody",
};

enum senders inbox_senders(const struct inbox *inbox, int64_t type)
{
    if (numbers_contain(&inbox->from_nobody, type))
        return FROM_NOBODY;
    return numbers_contain(&inbox->from_following, type) ? FROM_FOLLOWING : FROM_EVERYONE;
}

/* -1 if it names none. */
static int senders_named(const json_t *value)
{
    for (size_t i = 0; json_is_string(value) && i < ARRAY_SIZE(senders_names); i++)
        if (strcmp(json_string_value(value), senders_names[i]) == 0)
            return (int)i;
    return -1;
}

bool choices_check(const json_t *choices, struct error *error)
{
    if (!json_is_object(choices) || json_object_size(choices) > CHOICES_MAX)
        return error_set(error, STATUS_INVALID,
                         "the settings must be an object with at most %d types", CHOICES_MAX);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)choices, name, value) {
        if (!name_check("a type", name, strlen(name), USER_NAME_MAX, error))
            return false;
        if (senders_named(value) < 0)
            return error_set(error, STATUS_INVALID, "%s must be everyone, following or nobody",
                             name);
    }
    return true;
}

void inbox_add_choices(struct inbox *inbox, const json_t *choices, const uint8_t *hash_key)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)choices, name, value)
        if (senders_named(value) != FROM_EVERYONE)
            numbers_insert(senders_named(value) == FROM_NOBODY ? &inbox->from_nobody
                                                               : &inbox->from_following,
                           notification_type_number(hash_key, name));
}

json_t *choices_complete(json_t *choices)
{
    json_t *all = json_object();
    for (int type = NOTIFY_LIKE; type <= NOTIFY_BUILT_IN; type++)
        json_object_set_new(all, notification_type_name(type),
                            json_string(senders_names[FROM_EVERYONE]));
    json_object_update(all, choices);
    return all;
}

void inbox_fini(struct inbox *inbox)
{
    numbers_fini(&inbox->from_following);
    numbers_fini(&inbox->from_nobody);
    numbers_fini(&inbox->muted_threads);
}
