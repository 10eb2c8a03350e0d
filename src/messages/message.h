/*
 * The rules of messages. A conversation is on a shard of its own, and its row numbers its messages.
 * Each change to it has a version, which is the id of its commit. So a settled point is a cursor
 * for all conversations at once, and a user's inbox need only say which have changed since.
 */
#pragma once

#include "base/buf.h"
#include "feed/content.h"

enum {
    MEMBERS_MAX = 256,

    /* These three are part of the stored format. */
    TALLY_BLOCK = 512,    /* see tallies.sql */
    CHANGE_MESSAGES = 17, /* in the change log: one of the user's conversations has changed */
    OUTBOX_CONVERSATION = 16,
};

/* A conversation's id gives its shard as a user's number does. These are in the stored format. */
#define PAIR_BIT INT64_C(4611686018427387904)
int64_t pair_id(int64_t user, int64_t other);
int64_t group_id_from(int64_t hash);

static inline bool is_pair(int64_t conversation)
{
    return (conversation & PAIR_BIT) != 0;
}

/* From whom a user takes new conversations. The numbers are part of the stored format. */
enum openness {
    OPEN_TO_EVERYONE = 0,
    OPEN_TO_FOLLOWING = 1,
    OPEN_TO_NOBODY = 2,
    OPENNESS_UNCHANGED = -1,
};

struct message_settings {
    enum openness from;
    enum choice shows_presence;
};

/* What is not given is unchanged. */
bool message_settings_read(struct message_settings *settings, json_t *object, struct error *error);
json_t *message_settings_to_json(const struct message_settings *settings);

/* It borrows its strings. Without an author's name or a subject, it is deleted. */
struct message {
    int64_t conversation;
    int64_t seq;
    int64_t version;
    int64_t author;
    const char *author_name;
    int64_t created_ms;
    int64_t edited_ms;
    const char *key; /* an Idempotency-Key starts with a line feed, and is not shown */
    const char *text;
    const char *data;
    const char *attachments;
    const char *subject; /* who has joined or left here */
    bool has_left;
};

static inline bool message_is_deleted(const struct message *message)
{
    return message->author_name == NULL && message->subject == NULL;
}

#define HOLDER_MESSAGE "message"

enum message_form {
    MESSAGE_SHOWN,  /* with URLs that are yet to be signed */
    MESSAGE_HIDDEN, /* it keeps only its place, as that of a suspended user does */
    MESSAGE_COPIED,
};

void message_render(const struct message *message, enum message_form form, struct buf *out);

/* Takes the "members" of a new conversation, less `creator`. The caller frees `*users`. */
bool members_read(const json_t *object, const uint8_t *hash_key, const struct user *creator,
                  struct user **users, size_t *count, struct error *error);

/* A whole number that is not negative. -1 if the field is absent. */
bool field_read_seq(const json_t *object, const char *field, int64_t *seq, struct error *error);

const struct error *no_such_conversation(void);
const struct error *no_such_message(void);
