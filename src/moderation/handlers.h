/* The handlers behind this part's routes. */
#pragma once

#include "http/request.h"

/* file_report.c */
handler_fn post_report;

/* lists.c */
handler_fn get_queue;
handler_fn get_reports;
handler_fn get_log;
handler_fn get_moderated_posts;
handler_fn get_moderated_users;

/* rulings.c; the variant of the last two says whether it is wanted */
handler_fn patch_item;
handler_fn set_hidden;
handler_fn set_suspended;

/* The id of an item, from the second segment. */
bool request_path_item(const struct request *request, int64_t *id, struct error *error);
