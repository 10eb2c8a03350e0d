/* The handlers behind the route table. Each reads its request, starts an operation, and answers. */
#pragma once

#include "http/request.h"
#include "store/data/entries.h"

/* pages.c */
handler_fn get_page;         /* the variant is an enum feed_kind */
handler_fn get_console_feed; /* with how each post was delivered */

/* events.c */
handler_fn get_stream;

/* posts.c; all but the first two take a post by its id or by its key */
handler_fn create_post;
handler_fn get_posts;
handler_fn get_post;
handler_fn patch_post;
handler_fn remove_post;
handler_fn set_like; /* the variant says whether it is wanted */

/* users.c */
handler_fn get_user;
handler_fn get_users;
handler_fn patch_user;
handler_fn erase_user;

/* exports.c */
handler_fn get_export;

/* relations.c; the variant of the last two is an enum relation_kind */
handler_fn get_relationships;
handler_fn begin_relation;
handler_fn end_relation;

/* user_lists.c */
handler_fn get_user_list; /* the variant is an enum relation_kind */
handler_fn get_likers;

/* For parts: answers with a page of the users or groups that some entries name, as `field`. */
bool answer_with_entry_users(struct request *request, const char *field,
                             const struct entry_query *query, const struct post_name *post,
                             struct error *error);

/* name_lists.c; the variant is an enum collection */
handler_fn get_entry_names;

/* health.c */
handler_fn get_health;
handler_fn get_readiness;
handler_fn get_metrics;

/* assets.c; the variant is an enum asset */
enum asset {
    ASSET_PAGE,
    ASSET_STYLE,
    ASSET_MAIN,
    ASSET_DRAW,
    ASSET_SESSION,
    ASSET_REFERENCE,
    ASSET_REFERENCE_SCRIPT,
    ASSET_ICON,
};

handler_fn get_asset;
handler_fn get_openapi;

#define CONTENT_TYPE_HTML "text/html; charset=utf-8"
#define CONTENT_TYPE_SCRIPT "text/javascript; charset=utf-8"

/* Answers with a file that is built in, under the console's content security policy. */
void send_asset(struct exchange *exchange, const char *type, const char *text);

/* Once, before any thread starts: merges the OpenAPI documents of the parts that are on. */
void assets_init(const struct settings *settings);

/* console.c */
handler_fn get_vitals;
handler_fn get_tuning;
handler_fn get_history;
handler_fn get_shards;
handler_fn set_threshold;
handler_fn roll_back;
