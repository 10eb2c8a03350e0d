/* The handlers of the routes, and what they share. */
#pragma once

#include "base/steps.h"
#include "http/route.h"
#include "messages/message.h"
#include "messages/store_users.h"

extern const struct route messages_routes[];

/* The variant of change_conversation() is an enum chat_action. */
handler_fn start_conversation, change_conversation;
handler_fn get_conversations, get_conversation, get_messages, get_changes;
handler_fn get_settings, patch_settings, get_presence, set_typing;

/* The second segment of the path. */
bool request_conversation(const struct request *request, int64_t *id, struct error *error);

/* These two add JSON to `out`, or else nothing. They fail unless the reader may see it. */
void read_conversation(struct service *service, int64_t id, int64_t reader, bool with_profiles,
                       struct buf *out, done_fn *done, void *context);
void read_message(struct service *service, int64_t conversation, int64_t seq, int64_t reader,
                  struct buf *out, done_fn *done, void *context);

/* Why `user`, who stands so to them, takes no conversation from someone. NULL if they do. */
const struct error *stance_refusal(const struct stance *stance, const struct user *user,
                                   struct error *error);

/* The same for the outcome of spending a quota. It adds Retry-After to the answer. */
const struct error *quota_refusal(const struct settings_change *spent, struct exchange *exchange,
                                  struct error *error);
