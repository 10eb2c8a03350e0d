/* Bringing a change of a conversation to its members' streams and inboxes. */
#pragma once

#include "messages/store_changes.h"
#include "service/write/outbox_jobs.h"

/*
 * A change of members ends once the actor's own inbox has it, or cannot have it now. All else ends
 * at once, and shares a later commit with many others.
 */
void deliver_change(struct service *service, const struct chat_change *change,
                    const struct chat_commit *commit, done_fn *done, void *context);

/* Brings every inbox up to date with all changes from the version `since` on. */
void deliver_to_all(struct store *store, int64_t conversation, int64_t since, done_fn *done,
                    void *context);

void deliver_to_member(struct store *store, int64_t conversation, int64_t member, done_fn *done,
                       void *context);

extern const struct outbox_job message_jobs[];
