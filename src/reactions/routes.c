/* Reactions of several kinds, and votes in polls. Both are counted as likes are. */
#include "base/part.h"
#include "feed/fields.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"

/* A reaction can be taken back even once its kind is no longer in the setting. */
static bool read_reaction(const struct request *request, bool must_be_known, struct post_name *post,
                          struct entry *entry, struct error *error)
{
    struct words kinds = service_reaction_kinds(request->service);
    *entry = (struct entry){.collection = COLLECTION_REACTIONS};
    return request_path_post(request, post, error) &&
           request_path_entry(request, -1, entry, error) &&
           (!must_be_known ||
            words_find(&kinds, (struct word){entry->name, strlen(entry->name)}) >= 0 ||
            error_set(error, STATUS_INVALID,
                      "the kind in the path is not in the setting reactions.kinds, which is \"%s\"",
                      kinds.text));
}

static bool get_reactors(struct request *request, struct error *error)
{
    struct post_name post;
    struct entry entry;
    return read_reaction(request, true, &post, &entry, error) &&
           answer_with_entry_users(request, "users",
                                   &(struct entry_query){entry.collection, .tag = entry.tag}, &post,
                                   error);
}

/* The variant is an enum relation_action. */
static bool set_reaction(struct request *request, struct error *error)
{
    struct entry_change change = {request->actor.user,
                                  .action = (enum relation_action)request->variant};
    struct post_name post;
    if (!read_reaction(request, change.action == ACTION_BEGIN, &post, &change.entry, error) ||
        !request_has_no_fields(request, error))
        return false;
    change_entry_on_post(request->service, &change, &post, NULL, exchange_send_nothing,
                         request->exchange);
    return true;
}

static const struct error *check_poll(struct service *service, const struct entry_change *change,
                                      const struct rendered_post *post, struct error *error)
{
    const struct traits *traits = &post->links->traits;
    if (traits->option_count == 0)
        return error_format(error, STATUS_INVALID, "this post has no poll");
    if (change->entry.tag >= traits->option_count)
        return error_format(error, STATUS_INVALID, "option must be from 0 to %d",
                            traits->option_count - 1);
    if (traits->closes_ms != 0 && traits->closes_ms <= process_time_ms(service->process))
        return error_format(error, STATUS_POLL_CLOSED, "this poll has closed");
    return NULL;
}

static bool vote(struct request *request, struct error *error)
{
    static const char *const fields[] = {"option", NULL};
    struct entry_change change = {
        request->actor.user, {.collection = COLLECTION_VOTES}, .action = ACTION_BEGIN};
    struct post_name post;
    json_t *object =
        request_path_post(request, &post, error) ? request_object(request, fields, error) : NULL;
    bool valid =
        object != NULL && entry_set_option(&change.entry, field_get(object, "option"), error);
    json_decref(object);
    if (valid)
        change_entry_on_post(request->service, &change, &post, check_poll, exchange_send_nothing,
                             request->exchange);
    return valid;
}

/* clang-format off */
static const struct route reactions_routes[] = {
    {"GET",    "post/{}/reactions/{}",            PORT_API, USER_OR_APP, SCOPE_READ,  LISTS, .handle = get_reactors},
    {"GET",    "users/{}/posts/{}/reactions/{}",  PORT_API, USER_OR_APP, SCOPE_READ,  LISTS, .handle = get_reactors},
    {"PUT",    "post/{}/reactions/{}",            PORT_API, USER,        SCOPE_REACT, "user", .handle = set_reaction, .variant = ACTION_BEGIN},
    {"PUT",    "users/{}/posts/{}/reactions/{}",  PORT_API, USER,        SCOPE_REACT, "user", .handle = set_reaction, .variant = ACTION_BEGIN},
    {"DELETE", "post/{}/reactions/{}",            PORT_API, USER,        SCOPE_REACT, "user", .handle = set_reaction, .variant = ACTION_END},
    {"DELETE", "users/{}/posts/{}/reactions/{}",  PORT_API, USER,        SCOPE_REACT, "user", .handle = set_reaction, .variant = ACTION_END},
    {"PUT",    "post/{}/vote",                    PORT_API, USER,        SCOPE_REACT, "user", .handle = vote},
    {"PUT",    "users/{}/posts/{}/vote",          PORT_API, USER,        SCOPE_REACT, "user", .handle = vote},
    {0},
};
/* clang-format on */

const struct part reactions_part = {
    .name = "reactions", .routes = reactions_routes, .openapi = JSON_OPENAPI};
