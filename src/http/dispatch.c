#include "http/dispatch.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/mem.h"
#include "base/part.h"
#include "http/cors.h"

/* Those of every part that is on. Each has its metrics under its index, plus one. */
static const struct route *routes[ROUTES_MAX - 1];
static size_t route_count;

void dispatch_init(const struct settings *settings)
{
    PARTS_FOREACH (part) {
        const struct route *route = part_is_on(part, settings) ? part->routes : NULL;
        for (; route != NULL && route->method != NULL; route++) {
            assert(route_count < ARRAY_SIZE(routes));
            routes[route_count++] = route;
        }
    }
}

bool dispatch_takes_large_bodies(void)
{
    for (size_t i = 0; i < route_count; i++)
        if (routes[i]->flags & ROUTE_LARGE)
            return true;
    return false;
}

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

const struct route *dispatch_find_read(const struct target *target)
{
    for (size_t i = 0; i < route_count; i++)
        if ((routes[i]->ports & PORT_API) && strcmp(routes[i]->method, "GET") == 0 &&
            path_matches(routes[i]->path, target))
            return routes[i];
    return NULL;
}

enum {
    METHODS_SIZE = 64
};

/* The route's index. Without a match it is route_count, and `methods` lists the path's. */
static size_t find_route(enum port port, const struct request *request, char methods[METHODS_SIZE])
{
    struct bytes method =
        bytes_equal(request->method, "HEAD") ? (struct bytes){"GET", 3} : request->method;
    size_t size = 0;
    for (size_t i = 0; i < route_count; i++) {
        const struct route *route = routes[i];
        if (route->path[0] != request->target.segments[0][0] || !(route->ports & port) ||
            !path_matches(route->path, &request->target))
            continue;
        if (bytes_equal(method, route->method))
            return i;
        size += (size_t)snprintf(methods + size, METHODS_SIZE - size, "%s%s", size > 0 ? ", " : "",
                                 route->method);
    }
    return route_count;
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
        (route->flags & ROUTE_STREAMS) ? target_value(&request->target, "access_token") : NULL;
    if (token != NULL && header->data != NULL)
        return error_set(error, STATUS_INVALID,
                         "access_token and Authorization cannot be combined");
    if (token != NULL)
        return auth_check_access_token(request->auth, token, &request->credential, error);
    return auth_check(request->auth, header->data, header->size, &request->credential, error);
}

static unsigned rights_for(const struct route *route, bool names_user)
{
    enum right usual = strcmp(route->method, "GET") == 0 ? RIGHT_READ : RIGHT_WRITE;
    if (route->ports == PORT_ADMIN || (route->flags & ROUTE_ERASES))
        return RIGHT_ADMINISTER | (names_user ? usual : 0);
    return route->callers == MODERATOR && !names_user ? RIGHT_MODERATE : usual;
}

static bool check_permission(const struct route *route, struct request *request, bool names_user,
                             struct error *error)
{
    const struct credential *credential = &request->credential;
    request->unusual.status = STATUS_OK;
    if (!credential->is_server_key && !(credential->scopes & route->scope))
        error_format(&request->unusual, STATUS_FORBIDDEN, "the token lacks the scope \"%s\"",
                     scope_name(route->scope));
    unsigned lacking =
        credential->is_server_key ? rights_for(route, names_user) & ~credential->rights : 0;
    if (lacking != 0)
        error_format(&request->unusual, STATUS_FORBIDDEN, "the key lacks the right \"%s\"",
                     right_name(lacking));
    return (request->actor.moderates &&
            (route->callers == MODERATOR || (route->flags & ROUTE_ALSO_MODERATES))) ||
           request_check_usual(request, error);
}

static bool choose_actor(enum port port, const struct route *route, struct request *request,
                         struct error *error)
{
    const struct credential *credential = &request->credential;
    const char *named = target_value(&request->target, "user");
    if (route->callers == APP && (!credential->is_server_key || named != NULL))
        return error_set(error, STATUS_FORBIDDEN,
                         "only the app may do this: a server key, with no user");
    if (port == PORT_ADMIN && !credential->is_server_key)
        return error_set(error, STATUS_FORBIDDEN, "the console needs a server key");
    if (!credential->is_server_key && named != NULL && strcmp(named, credential->user) != 0)
        return error_set(error, STATUS_FORBIDDEN,
                         "user names someone other than the token's subject");

    const char *name = credential->is_server_key ? named : credential->user;
    const char *viewer = target_value(&request->target, "viewer");
    if (viewer != NULL && (strcmp(viewer, "anonymous") != 0 || name != NULL))
        return error_set(error, STATUS_INVALID,
                         "viewer must be anonymous, and needs a server key with no user");
    const char *with = target_value(&request->target, "with");
    bool is_app = name == NULL && viewer == NULL;
    request->actor = (struct actor){
        .is_app = is_app,
        .moderates =
            is_app ? credential->rights & RIGHT_MODERATE : credential->scopes & SCOPE_MODERATE,
        .wants_own_hidden = with != NULL && strstr(with, "hidden") != NULL,
    };
    if (!check_permission(route, request, named != NULL, error))
        return false;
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
    int64_t rate = request->credential.is_server_key ? 0 : view_user_rate(process->view);
    if (rate == 0)
        return true;
    int64_t wait_us =
        quotas_spend(process->quotas, request->actor.user.number, rate, request->now_us);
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
    if ((route->flags & ROUTE_POSTS) &&
        view_read(service->process->view).backlog > service->process->settings->limits.backlog)
        return error_set(error, STATUS_OVERLOADED, "too many posts are waiting for delivery");
    return true;
}

/* In a flood, what a refusal costs is taken from the pages, so it comes before all other work. */
static bool make_room_for_page(const struct route *route, const struct request *request,
                               struct error *error)
{
    static const struct error full = {STATUS_OVERLOADED, "too many pages are under way"};
    struct service *service = request->service;
    if (!(route->flags & ROUTE_SHEDS) ||
        shedder_admits(&service->pages, timelines_waiting_reads(service->timelines),
                       request->now_us))
        return true;
    *error = full;
    return false;
}

static bool admit(enum port port, const struct route *route, struct request *request,
                  struct error *error)
{
    if (!make_room_for_page(route, request, error) || !authenticate(route, request, error) ||
        !request_check_ready(request, error))
        return false;
    if (!choose_actor(port, route, request, error) || !check_account_status(request, error) ||
        !spend_quota(request, error))
        return false;
    size_t most = (route->flags & ROUTE_LARGE) ? LARGE_BODY_MAX : REQUEST_BODY_MAX;
    if (request->body.size > most)
        return error_set(error, STATUS_TOO_LARGE, "the body has %zu bytes; the limit is %zu",
                         request->body.size, most);
    return target_check_parameters(&request->target, route->parameters, error) &&
           (strcmp(route->method, "GET") == 0 || (route->flags & ROUTE_STORES) ||
            make_room_for_write(route, request, error));
}

/* The console's pages reach the API on their own port, under /console/api. */
static enum port strip_console_prefix(struct target *target)
{
    if (target->segment_count <= 2 || strcmp(target->segments[0], "console") != 0 ||
        strcmp(target->segments[1], "api") != 0)
        return PORT_ADMIN;
    target->segment_count -= 2;
    memmove(target->segments, target->segments + 2, target->segment_count * sizeof(char *));
    return PORT_API;
}

bool dispatch(enum port port, struct request *request, struct error *error)
{
    char methods[METHODS_SIZE] = "";
    size_t index = find_route(port == PORT_ADMIN ? strip_console_prefix(&request->target) : port,
                              request, methods);
    if (index == route_count)
        return answer_without_route(port, request, methods, error);
    const struct route *route = routes[index];
    if (port == PORT_ADMIN && (route->flags & ROUTE_STREAMS))
        return error_set(error, STATUS_NOT_FOUND, "the console has no streams");
    exchange_set_route(request->exchange,
                       (struct route_label){route->method, route->path, index + 1});
    bool is_signed =
        (route->flags & ROUTE_SIGNED) && target_value(&request->target, "signature") != NULL;
    if (route->callers != ANYONE && !is_signed && !admit(port, route, request, error))
        return false;
    request->variant = route->variant;
    return route->handle(request, error);
}
