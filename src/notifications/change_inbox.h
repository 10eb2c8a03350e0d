/* What users do to their own notifications. Each is one commit, and shows in their next read. */
#pragma once

#include "feed/post_name.h"
#include "notifications/store_inbox.h"
#include "service/context/service.h"

/* `choices` is NULL, or gets all of the user's, for the caller to release. */
void change_inbox(struct service *service, const struct user *user, struct inbox_change change,
                  json_t **choices, done_fn *done, void *context);

/* For the whole thread of a post. */
void mute_thread(struct service *service, const struct user *user, const struct post_name *post,
                 bool wanted, done_fn *done, void *context);
