/* What is on a user's shard: their inbox and their settings. Results start as zero. */
#pragma once

#include "base/numbers.h"
#include "feed/relation.h"
#include "messages/message.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

/* How a user stands to another. */
struct stance {
    enum user_state state;
    char name[USER_NAME_MAX + 1];
    bool follows;
    bool is_blocked; /* either way */
    struct message_settings settings;
};

void stance_load(struct store *store, int64_t user, int64_t other, struct stance *stance,
                 done_fn *done, void *context);

/* Adds those of `others` who are across a block from the user. */
void blocked_among(struct store *store, int64_t user, const struct numbers *others,
                   struct numbers *blocked, done_fn *done, void *context);

struct settings_change {
    struct user user;                 /* an import has no name */
    struct message_settings settings; /* on return, what they are now */
    bool is_import;
    int64_t cost; /* of the day's quota, in which a new conversation counts MEMBERS_MAX */
    enum write_outcome outcome;
};

void settings_commit(struct store *store, struct settings_change *change, done_fn *done,
                     void *context);

struct inbox_entry {
    int64_t owner;
    int64_t conversation;
    int64_t version;
    int64_t activity;
    int64_t partner;
};

/* Each has a queue of its own, so that no request waits behind the others. */
enum inbox_urgency {
    INBOX_AWAITED,
    INBOX_GATHERED,
    INBOX_IN_BULK,
};

void inbox_deliver(struct store *store, const struct inbox_entry *entry, enum inbox_urgency urgency,
                   done_fn *done, void *context);

/* Adds conversation, activity, partner ..., latest first. */
void inbox_list_latest(struct store *store, int64_t owner, struct list_position before,
                       size_t limit, struct numbers *entries, done_fn *done, void *context);

/* Adds conversation, version ..., by conversation from `first` on, those that they have left too.
 */
void inbox_list_changed(struct store *store, int64_t owner, int64_t since, int64_t first,
                        size_t limit, struct numbers *entries, done_fn *done, void *context);

/* The same for an export: the first conversation from `first` on, or 0. */
void inbox_find(struct store *store, int64_t owner, int64_t first, int64_t *conversation,
                done_fn *done, void *context);
