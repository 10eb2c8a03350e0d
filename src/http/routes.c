#include "http/routes.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/mem.h"
#include "feed/relation.h"
#include "feed/scope.h"
#include "http/cors.h"
#include "http/handlers.h"

enum callers {
    ANYONE,      /* no token */
    USER_OR_APP, /* a JWT, or a server key with or without ?user= */
    USER,        /* a JWT, or a server key with ?user= */
    APP,         /* a server key without ?user= */
};

struct route {
    const char *method;
    const char *path; /* {} stands for any one segment */
    unsigned ports;
    enum callers callers;
    enum scope scope;
    const char *parameters; /* see target_check_parameters() */
    handler_fn *handle;
    int variant;
};

#define PAGE "user limit cursor since exclude with order"
#define LIST "user limit cursor"

/* clang-format off */
static const struct route routes[] = {
    {"GET",    "feed",               PORT_API, USER,        SCOPE_READ,  PAGE " explain", get_feed, 0},
    {"GET",    "feed/stream",        PORT_API, USER,        SCOPE_READ,  "user since exclude access_token", get_stream, 0},
    {"GET",    "feed/marker",        PORT_API, USER,        SCOPE_READ,  "user", get_marker, 0},
    {"PUT",    "feed/marker",        PORT_API, USER,        SCOPE_REACT, "user", put_marker, 0},
    {"GET",    "post/{}/replies",    PORT_API, USER_OR_APP, SCOPE_READ,  PAGE,   get_replies, 0},
    {"GET",    "users/{}/posts",     PORT_API, USER_OR_APP, SCOPE_READ,  PAGE,   get_user_posts, 0},

    {"POST",   "post",               PORT_API, USER,        SCOPE_POST,  "user", create_post, 0},
    {"GET",    "posts",              PORT_API, USER_OR_APP, SCOPE_READ,  "user ids with", get_posts, 0},
    {"GET",    "post/{}",            PORT_API, USER_OR_APP, SCOPE_READ,  "user with", get_post, 0},
    {"PATCH",  "post/{}",            PORT_API, USER_OR_APP, SCOPE_POST,  "user", patch_post, 0},
    {"DELETE", "post/{}",            PORT_API, USER_OR_APP, SCOPE_POST,  "user", remove_post, 0},
    {"GET",    "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_READ,  "user with", get_post, 0},
    {"PATCH",  "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_POST,  "user", patch_post, 0},
    {"DELETE", "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_POST,  "user", remove_post, 0},

    {"GET",    "post/{}/likes",      PORT_API, USER_OR_APP, SCOPE_READ,  LIST,   get_likers, 0},
    {"PUT",    "post/{}/like",       PORT_API, USER,        SCOPE_REACT, "user", set_like, true},
    {"DELETE", "post/{}/like",       PORT_API, USER,        SCOPE_REACT, "user", set_like, false},

    {"PATCH",  "users/{}",           PORT_API, APP,         0,           "user", patch_user, 0},
    {"DELETE", "users/{}",           PORT_API, APP,         0,           "user", erase_user, 0},
    {"GET",    "users/{}/export",    PORT_API, APP,         0,           "user", get_export, 0},
    {"GET",    "users/{}",           PORT_API, USER_OR_APP, SCOPE_READ,  "user", get_user, 0},
    {"GET",    "relationships",      PORT_API, USER,        SCOPE_READ,  "user id*", get_relationships, 0},
    {"GET",    "users/{}/followers", PORT_API, USER_OR_APP, SCOPE_READ,  LIST,   get_user_list,  RELATION_FOLLOWED_BY},
    {"GET",    "users/{}/following", PORT_API, USER_OR_APP, SCOPE_READ,  LIST,   get_user_list,  RELATION_FOLLOWING},
    {"GET",    "mutes",              PORT_API, USER,        SCOPE_READ,  LIST,   get_user_list,  RELATION_MUTING},
    {"GET",    "blocks",             PORT_API, USER,        SCOPE_READ,  LIST,   get_user_list,  RELATION_BLOCKING},
    {"PUT",    "following/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", begin_relation, RELATION_FOLLOWING},
    {"DELETE", "following/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", end_relation,   RELATION_FOLLOWING},
    {"PUT",    "mutes/{}",           PORT_API, USER,        SCOPE_GRAPH, "user", begin_relation, RELATION_MUTING},
    {"DELETE", "mutes/{}",           PORT_API, USER,        SCOPE_GRAPH, "user", end_relation,   RELATION_MUTING},
    {"PUT",    "blocks/{}",          PORT_API, USER,        SCOPE_GRAPH, "user", begin_relation, RELATION_BLOCKING},
    {"DELETE", "blocks/{}",          PORT_API, USER,        SCOPE_GRAPH, "user", end_relation,   RELATION_BLOCKING},

    {"GET",    "healthz", PORT_API | PORT_ADMIN, ANYONE, 0, NULL, get_health, 0},
    {"GET",    "readyz",  PORT_API | PORT_ADMIN, ANYONE, 0, NULL, get_readiness, 0},
    {"GET",    "metrics", PORT_ADMIN,            ANYONE, 0, NULL, get_metrics, 0},
    {"GET",    "openapi.json", PORT_API,         ANYONE, 0, NULL, get_asset, ASSET_OPENAPI},

    {"GET",    "",                  PORT_ADMIN, ANYONE, 0,          NULL,         get_asset, ASSET_PAGE},
    {"GET",    "console/style.css", PORT_ADMIN, ANYONE, 0,          NULL,         get_asset, ASSET_STYLE},
    {"GET",    "console/main.js",   PORT_ADMIN, ANYONE, 0,          NULL,         get_asset, ASSET_MAIN},
    {"GET",    "console/draw.js",   PORT_ADMIN, ANYONE, 0,          NULL,         get_asset, ASSET_DRAW},
    {"GET",    "console/icon.svg",  PORT_ADMIN, ANYONE, 0,          NULL,         get_asset, ASSET_ICON},
    {"GET",    "console/vitals",    PORT_ADMIN, APP,    0,          "",           get_vitals, 0},
    {"GET",    "console/tuning",    PORT_ADMIN, APP,    0,          "",           get_tuning, 0},
    {"GET",    "console/history",   PORT_ADMIN, APP,    0,          "",           get_history, 0},
    {"GET",    "console/shards",    PORT_ADMIN, APP,    0,          "",           get_shards, 0},
    {"POST",   "console/threshold", PORT_ADMIN, APP,    0,          "",           set_threshold, 0},
    {"POST",   "console/rollback",  PORT_ADMIN, APP,    0,          "",           roll_back, 0},
    {"GET",    "console/feed",      PORT_ADMIN, USER,   SCOPE_READ, "user limit", get_console_feed, 0},
    {"POST",   "console/post",      PORT_ADMIN, USER,   SCOPE_POST, "user",       create_post, 0},
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(routes) < ROUTES_MAX, "each route has its metrics");

static bool path_matches(const char *path, const struct target *target)
{
    if (path[0] == '\0')
        return target->segment_count == 1 && target->segments[0][0] == '\0';
    for (size_t i = 0; i < target->segment_count; i++) {
        const char *segment = target->segments[i];
        size_t size = strcspn(path, "/");
        bool same = path[0] == '{' || (strncmp(path, segment, size) == 0 && segment[size] == '\0');
        if (!same || segment[0] == '\0')
            return false;
        if (path[size] == '\0')
            return i + 1 == target->segment_count;
        path += size + 1;
    }
    return false;
}

enum {
    METHODS_SIZE = 64
};

/* Without a match, `methods` lists those that the path has. */
static const struct route *find_route(enum port port, const struct request *request,
                                      char methods[METHODS_SIZE])
{
    struct bytes method =
        bytes_equal(request->method, "HEAD") ? (struct bytes){"GET", 3} : request->method;
    size_t size = 0;
    for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
        if (!(route->ports & port) || !path_matches(route->path, &request->target))
            continue;
        if (bytes_equal(method, route->method))
            return route;
        size += (size_t)snprintf(methods + size, METHODS_SIZE - size, "%s%s", size > 0 ? ", " : "",
                                 route->method);
    }
    return NULL;
}

static bool answer_without_route(enum port port, const struct request *request, const char *methods,
                                 struct error *error)
{
    if (methods[0] == '\0')
        return error_set(error, STATUS_NOT_FOUND, "no such route");
    if (port == PORT_API && cors_answer_preflight(request, methods))
        return true;
    exchange_add_header(request->exchange, "allow", methods);
    if (port == PORT_API && bytes_equal(request->method, "OPTIONS"))
        return error_set(
            error, STATUS_BAD_METHOD,
            "the method must be one of: %s; a preflight needs its origin in api.cors_origins",
            methods);
    return error_set(error, STATUS_BAD_METHOD, "the method must be one of: %s", methods);
}

/* A browser's EventSource cannot send a header. */
static bool authenticate(const struct route *route, struct request *request, struct error *error)
{
    const struct bytes *header = &request->headers[HEADER_AUTHORIZATION];
    const char *token =
        route->handle == get_stream ? target_value(&request->target, "access_token") : NULL;
    if (token != NULL && header->data != NULL)
        return error_set(error, STATUS_INVALID,
                         "access_token and Authorization cannot be combined");
    if (token != NULL)
        return auth_check_access_token(request->auth, token, &request->credential, error);
    return auth_check(request->auth, header->data, header->size, &request->credential, error);
}

static bool choose_actor(const struct route *route, struct request *request, struct error *error)
{
    const struct credential *credential = &request->credential;
    const char *named = target_value(&request->target, "user");
    if (route->callers == APP && (!credential->is_server_key || named != NULL))
        return error_set(error, STATUS_FORBIDDEN,
                         "only the app may do this: a server key, with no user");
    if (route->ports == PORT_ADMIN && !credential->is_server_key)
        return error_set(error, STATUS_FORBIDDEN, "the console needs a server key");
    if (route->callers != APP && !(credential->scopes & route->scope))
        return error_set(error, STATUS_FORBIDDEN, "the token lacks the scope \"%s\"",
                         scope_name(route->scope));
    if (!credential->is_server_key && named != NULL && strcmp(named, credential->user) != 0)
        return error_set(error, STATUS_FORBIDDEN,
                         "user names someone other than the token's subject");

    const char *name = credential->is_server_key ? named : credential->user;
    request->actor = (struct actor){.is_app = name == NULL};
    if (name == NULL && route->callers == USER)
        return error_set(error, STATUS_INVALID,
                         "user is missing: a server key needs ?user=ID here");
    return name == NULL || request_user(request, "user", name, &request->actor.user, error);
}

static bool check_account_status(const struct request *request, struct error *error)
{
    struct view *view = request->service->process->view;
    if (request->credential.is_server_key ||
        view_user_state(view, request->actor.user.number) != USER_SUSPENDED)
        return true;
    *error = *user_suspended();
    return false;
}

static bool spend_quota(const struct request *request, struct error *error)
{
    struct process *process = request->service->process;
    int64_t rate = request->credential.is_server_key ? 0 : view_read(process->view).live.user_rate;
    int64_t wait_us =
        rate > 0 ? quotas_spend(process->quotas, request->actor.user.number, rate) : 0;
    if (wait_us == 0)
        return true;
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64, (wait_us + 999999) / 1000000);
    exchange_add_header(request->exchange, "retry-after", seconds);
    return error_set(error, STATUS_RATE_LIMITED, "a user may make %" PRId64 " requests a minute",
                     rate);
}

static bool make_room_for_write(const struct route *route, const struct request *request,
                                struct error *error)
{
    struct service *service = request->service;
    if (!exchange_acquire_permit(request->exchange, &service->writes))
        return error_set(error, STATUS_OVERLOADED, "too many writes are under way");
    if (route->handle == create_post &&
        view_read(service->process->view).backlog > service->process->settings->limits.backlog)
        return error_set(error, STATUS_OVERLOADED, "too many posts are waiting for delivery");
    return true;
}

static bool admit(const struct route *route, struct request *request, struct error *error)
{
    if (!authenticate(route, request, error))
        return false;
    if (!service_is_ready(request->service))
        return error_set(error, STATUS_UNAVAILABLE, "feedd has not reached PostgreSQL yet");
    if (!choose_actor(route, request, error) || !check_account_status(request, error) ||
        !spend_quota(request, error))
        return false;
    if (request->body.size > REQUEST_BODY_MAX)
        return error_set(error, STATUS_TOO_LARGE, "the body has %zu bytes; the limit is %d",
                         request->body.size, REQUEST_BODY_MAX);
    return target_check_parameters(&request->target, route->parameters, error) &&
           (strcmp(route->method, "GET") == 0 || make_room_for_write(route, request, error));
}

bool routes_dispatch(enum port port, struct request *request, struct error *error)
{
    char methods[METHODS_SIZE] = "";
    const struct route *route = find_route(port, request, methods);
    if (route == NULL)
        return answer_without_route(port, request, methods, error);
    exchange_set_route(request->exchange, (struct route_label){route->method, route->path,
                                                               (size_t)(route - routes) + 1});
    if (route->callers != ANYONE && !admit(route, request, error))
        return false;
    request->variant = route->variant;
    return route->handle(request, error);
}
