/* Reads from a conversation's shard. The reader 0 is the app. Results start as zero. */
#pragma once

#include "base/numbers.h"
#include "messages/message.h"
#include "store/pg/store.h"

/* Gets each message as it is read. It is part of the result that its caller wants. */
struct message_sink {
    void (*take)(struct message_sink *sink, const struct message *message);
};

struct roster {
    int64_t version; /* 0 if there is no such conversation */
    int64_t activity;
    int64_t fingerprint;
    struct numbers members;
    struct numbers leavers; /* who have left since the version asked with, each with when */
};

void roster_load(struct store *store, int64_t conversation, int64_t since, struct roster *roster,
                 done_fn *done, void *context);
void roster_fini(struct roster *roster);

/* The conversations with a message by that author which some inbox may still lack. */
void conversations_list_undelivered(struct store *store, int64_t author, int64_t settled,
                                    struct numbers *conversations, done_fn *done, void *context);

struct conversation {
    struct message_sink last; /* gets the last message, if the reader has one */
    char *fields;             /* a JSON object; NULL unless the reader belongs */
    char *data;
    struct numbers members;
    struct numbers unread; /* author, count ... */
};

void conversation_load(struct store *store, int64_t id, int64_t reader, bool with_markers,
                       struct conversation *conversation, done_fn *done, void *context);
void conversation_fini(struct conversation *conversation);

struct message_list {
    struct message_sink sink;
    bool is_allowed;
};

/* Up to `limit` of those that the reader may read, from the one after `seq` in that direction. */
void messages_load(struct store *store, int64_t conversation, int64_t reader, int64_t seq,
                   bool is_forward, size_t limit, struct message_list *list, done_fn *done,
                   void *context);

/* How much of a conversation a reader has. Both are versions. */
struct reading_place {
    int64_t known; /* all up to here */
    int64_t begun; /* how far an unfinished read of the rest has come, or 0 */
};

struct conversation_changes {
    struct message_sink sink; /* by version */
    struct reading_place reached;
    bool is_whole;
    bool is_described; /* anew; this and the receipts come only with the last of the messages */
    char *receipts;    /* a JSON object on each line */
};

/* For one who has left, there is only their leaving. */
void conversation_changes_load(struct store *store, int64_t conversation, int64_t reader,
                               struct reading_place from, size_t limit,
                               struct conversation_changes *changes, done_fn *done, void *context);

/* If so, it sets the writer's name. */
void pair_has_written(struct store *store, int64_t writer, int64_t other,
                      char name[USER_NAME_MAX + 1], done_fn *done, void *context);

struct own_part {
    struct message_sink sink; /* gets the user's own messages */
    char *record;             /* JSON: the conversation as an export has it, but for its data */
    char *data;
    char *partner;
    int64_t reached; /* the last seq that was looked at, or 0 at the end */
};

void own_part_load(struct store *store, int64_t conversation, int64_t user, int64_t after_seq,
                   struct own_part *part, done_fn *done, void *context);
