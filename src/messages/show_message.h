#pragma once

#include "messages/message.h"
#include "service/read/holder_kind.h"

/* Whether a reader is kept from what that user has written. The reader 0 is the app. */
bool is_silenced(struct process *process, int64_t author, int64_t reader);

void show_message(struct process *process, const struct message *message, int64_t reader,
                  struct buf *out);

extern const struct holder_kind message_holders[];
