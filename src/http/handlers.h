/* The handlers behind the route table. Each reads its request, starts an operation, and answers. */
#pragma once

#include "http/request.h"

/* pages.c */
handler_fn get_feed;
handler_fn get_user_posts;

/* posts.c; the last three take a post by its id or by its key */
handler_fn create_post;
handler_fn get_posts;
handler_fn get_post;
handler_fn patch_post;
handler_fn remove_post;

/* users.c; the variant of the last three is an enum relation_kind */
handler_fn get_user;
handler_fn get_relationships;
handler_fn get_user_list;
handler_fn begin_relation;
handler_fn end_relation;

/* health.c */
handler_fn get_health;
handler_fn get_readiness;
handler_fn get_metrics;
