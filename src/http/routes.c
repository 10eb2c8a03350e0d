#include "http/routes.h"

#include "feed/relation.h"
#include "http/handlers.h"
#include "openapi.json.h"

const char core_openapi[] = JSON_OPENAPI;

/* clang-format off */
const struct route core_routes[] = {
    {"GET",    "feed",               PORT_API, USER,        SCOPE_READ,  OWN_PAGES " repeats explain post", .handle = get_page, .variant = FEED_HOME, .flags = ROUTE_SHEDS},
    {"GET",    "feed/stream",        PORT_API, USER_OR_APP, SCOPE_READ,  READS " feed since exclude repeats with earlier watch seconds presence* also access_token", .handle = get_stream, .flags = ROUTE_STREAMS},
    {"GET",    "feed/public",        PORT_API, USER_OR_APP, SCOPE_READ,  PAGES " explain post", .handle = get_page, .variant = FEED_PUBLIC, .flags = ROUTE_SHEDS},
    {"GET",    "post/{}/replies",    PORT_API, USER_OR_APP, SCOPE_READ,  PAGES,  .handle = get_page, .variant = FEED_REPLIES},
    {"GET",    "post/{}/quotes",     PORT_API, USER_OR_APP, SCOPE_READ,  PAGES,  .handle = get_page, .variant = FEED_QUOTES},
    {"GET",    "users/{}/posts/{}/replies", PORT_API, USER_OR_APP, SCOPE_READ, PAGES, .handle = get_page, .variant = FEED_REPLIES},
    {"GET",    "users/{}/posts/{}/quotes",  PORT_API, USER_OR_APP, SCOPE_READ, PAGES, .handle = get_page, .variant = FEED_QUOTES},
    {"GET",    "users/{}/posts",     PORT_API, USER_OR_APP, SCOPE_READ,  PAGES,  .handle = get_page, .variant = FEED_AUTHOR},
    {"GET",    "users/{}/likes",     PORT_API, USER_OR_APP, SCOPE_READ,  LISTS " exclude order", .handle = get_page, .variant = FEED_LIKES},

    {"POST",   "post",               PORT_API, USER,        SCOPE_POST,  "user", .handle = create_post, .flags = ROUTE_POSTS},
    {"GET",    "posts",              PORT_API, USER_OR_APP, SCOPE_READ,  READS " ids with", .handle = get_posts},
    {"GET",    "post/{}",            PORT_API, USER_OR_APP, SCOPE_READ,  READS " with", .handle = get_post},
    {"PATCH",  "post/{}",            PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = patch_post, .flags = ROUTE_ALSO_MODERATES},
    {"DELETE", "post/{}",            PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = remove_post},
    {"GET",    "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_READ,  READS " with", .handle = get_post},
    {"PATCH",  "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = patch_post, .flags = ROUTE_ALSO_MODERATES},
    {"DELETE", "users/{}/posts/{}",  PORT_API, USER_OR_APP, SCOPE_POST,  "user", .handle = remove_post},

    {"GET",    "post/{}/likes",      PORT_API, USER_OR_APP, SCOPE_READ,  LISTS,  .handle = get_likers},
    {"PUT",    "post/{}/like",       PORT_API, USER,        SCOPE_REACT, "user", .handle = set_like, .variant = true},
    {"DELETE", "post/{}/like",       PORT_API, USER,        SCOPE_REACT, "user", .handle = set_like, .variant = false},
    {"GET",    "users/{}/posts/{}/likes", PORT_API, USER_OR_APP, SCOPE_READ,  LISTS,  .handle = get_likers},
    {"PUT",    "users/{}/posts/{}/like",  PORT_API, USER,        SCOPE_REACT, "user", .handle = set_like, .variant = true},
    {"DELETE", "users/{}/posts/{}/like",  PORT_API, USER,        SCOPE_REACT, "user", .handle = set_like, .variant = false},

    {"PATCH",  "users/{}",           PORT_API, APP,         0,           "user", .handle = patch_user, .flags = ROUTE_ALSO_MODERATES},
    {"DELETE", "users/{}",           PORT_API, APP,         0,           "user", .handle = erase_user, .flags = ROUTE_ERASES},
    {"GET",    "users/{}/export",    PORT_API, APP,         0,           "user", .handle = get_export},
    {"GET",    "users/{}",           PORT_API, USER_OR_APP, SCOPE_READ,  READS,  .handle = get_user},
    {"GET",    "users",              PORT_API, USER_OR_APP, SCOPE_READ,  READS " id*", .handle = get_users},
    {"GET",    "relationships",      PORT_API, USER,        SCOPE_READ,  "user id*", .handle = get_relationships},
    {"GET",    "users/{}/followers", PORT_API, USER_OR_APP, SCOPE_READ,  LISTS,  .handle = get_user_list,  .variant = RELATION_FOLLOWED_BY},
    {"GET",    "users/{}/following", PORT_API, USER_OR_APP, SCOPE_READ,  LISTS,  .handle = get_user_list,  .variant = RELATION_FOLLOWING},
    {"GET",    "mutes",              PORT_API, USER,        SCOPE_READ,  OWN_LISTS, .handle = get_user_list,  .variant = RELATION_MUTING},
    {"GET",    "blocks",             PORT_API, USER,        SCOPE_READ,  OWN_LISTS, .handle = get_user_list,  .variant = RELATION_BLOCKING},
    {"PUT",    "following/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", .handle = begin_relation, .variant = RELATION_FOLLOWING},
    {"DELETE", "following/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", .handle = end_relation,   .variant = RELATION_FOLLOWING},
    {"PUT",    "followers/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", .handle = begin_relation, .variant = RELATION_FOLLOWED_BY},
    {"DELETE", "followers/{}",       PORT_API, USER,        SCOPE_GRAPH, "user", .handle = end_relation,   .variant = RELATION_FOLLOWED_BY},
    {"PUT",    "mutes/{}",           PORT_API, USER,        SCOPE_GRAPH, "user", .handle = begin_relation, .variant = RELATION_MUTING},
    {"DELETE", "mutes/{}",           PORT_API, USER,        SCOPE_GRAPH, "user", .handle = end_relation,   .variant = RELATION_MUTING},
    {"PUT",    "blocks/{}",          PORT_API, USER,        SCOPE_GRAPH, "user", .handle = begin_relation, .variant = RELATION_BLOCKING},
    {"DELETE", "blocks/{}",          PORT_API, USER,        SCOPE_GRAPH, "user", .handle = end_relation,   .variant = RELATION_BLOCKING},

    {"GET",    "healthz", PORT_API | PORT_ADMIN, ANYONE, 0, NULL, .handle = get_health},
    {"GET",    "readyz",  PORT_API | PORT_ADMIN, ANYONE, 0, NULL, .handle = get_readiness},
    {"GET",    "metrics", PORT_ADMIN,            ANYONE, 0, NULL, .handle = get_metrics},
    {"GET",    "openapi.json", PORT_API,         ANYONE, 0, NULL, .handle = get_openapi},

    {"GET",    "",                  PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_PAGE},
    {"GET",    "console/style.css", PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_STYLE},
    {"GET",    "console/main.js",   PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_MAIN},
    {"GET",    "console/draw.js",   PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_DRAW},
    {"GET",    "console/session.js", PORT_ADMIN, ANYONE, 0,         NULL,         .handle = get_asset, .variant = ASSET_SESSION},
    {"GET",    "console/icon.svg",  PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_ICON},
    {"GET",    "reference",         PORT_ADMIN, ANYONE, 0,          NULL,         .handle = get_asset, .variant = ASSET_REFERENCE},
    {"GET",    "console/reference.js", PORT_ADMIN, ANYONE, 0,       NULL,         .handle = get_asset, .variant = ASSET_REFERENCE_SCRIPT},
    {"GET",    "console/vitals",    PORT_ADMIN, APP,    0,          "",           .handle = get_vitals},
    {"GET",    "console/tuning",    PORT_ADMIN, APP,    0,          "",           .handle = get_tuning},
    {"GET",    "console/history",   PORT_ADMIN, APP,    0,          "",           .handle = get_history},
    {"GET",    "console/shards",    PORT_ADMIN, APP,    0,          "",           .handle = get_shards},
    {"POST",   "console/threshold", PORT_ADMIN, APP,    0,          "",           .handle = set_threshold},
    {"POST",   "console/rollback",  PORT_ADMIN, APP,    0,          "",           .handle = roll_back},
    {"GET",    "console/feed",      PORT_ADMIN, USER,   SCOPE_READ, "user limit", .handle = get_console_feed},
    {"POST",   "console/post",      PORT_ADMIN, USER,   SCOPE_POST, "user",       .handle = create_post, .flags = ROUTE_POSTS},
    {0},
};
/* clang-format on */
