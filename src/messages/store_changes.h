/* Writes to a conversation's shard. */
#pragma once

#include "base/numbers.h"
#include "messages/message.h"
#include "store/pg/store.h"

enum chat_action {
    CHAT_SEND = 1,
    CHAT_EDIT = 2, /* `first` is the seq, as for a deletion */
    CHAT_DELETE = 3,
    CHAT_MARK = 4, /* `first` and `second` are delivered and read */
    CHAT_ADD = 5,  /* `subject`, as for a removal */
    CHAT_REMOVE = 6,
    CHAT_DESCRIBE = 7,
    CHAT_START = 8,
};

enum chat_outcome {
    CHAT_DONE = 1,
    CHAT_NEEDLESS = 2,
    CHAT_REPEATED = 3,  /* the same request has done it before */
    CHAT_KEY_KNOWN = 4, /* another request has */
    CHAT_UNKNOWN = 5,   /* the conversation, to that user */
    CHAT_NO_MESSAGE = 6,
    CHAT_NOT_OWN = 7,
    CHAT_NOT_OWNER = 8,
    CHAT_IS_PAIR = 9,
    CHAT_FULL = 10,
    CHAT_ERASED = 11,
    CHAT_REFUSED = 12,
    CHAT_EMPTIED = 13, /* an edit would leave nothing */
};

struct chat_change {
    enum chat_action action;
    int64_t conversation;
    struct user actor; /* zero for the app */
    struct user subject;
    int64_t first;
    int64_t second;
    struct content content;
    char *attachments;
    char *people; /* of a new one, as JSON from each number to its name */
    int64_t fingerprint;
    bool is_refused; /* on a user's shard, which matters only if it would change something */
};

/* It starts as zero, and the caller frees `concerned`. */
struct chat_commit {
    enum chat_outcome outcome;
    int64_t version; /* also the id of its outbox row */
    int64_t activity;
    int64_t seq;
    struct numbers concerned; /* the members, and one who has just left */
};

void chat_commit(struct store *store, const struct chat_change *change, struct chat_commit *commit,
                 done_fn *done, void *context);

/* `people` is JSON from each number to a name and spans. Both fill only `outcome` and `version`. */
struct imported_conversation {
    int64_t id;
    int64_t owner;
    int64_t created_ms;
    int64_t last_seq;
    int64_t reader;
    int64_t delivered;
    int64_t read;
    const char *people;
    const char *data;
};

void conversation_import(struct store *store, const struct imported_conversation *conversation,
                         struct chat_commit *commit, done_fn *done, void *context);

/* With `people`, the conversation is made if it is missing. */
void message_import(struct store *store, const struct message *message, int64_t digest,
                    const char *people, struct chat_commit *commit, done_fn *done, void *context);

void conversations_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                               void *context);
