/* Checks the fields of one row of posts or records, whose dates are Unix milliseconds. Pure. */
#pragma once

#include "feed/content.h"
#include "feed/entry.h"
#include "feed/relation.h"

enum record_type {
    RECORD_USER,
    RECORD_POST,
    RECORD_DELETED_KEY,
    RECORD_RELATION,
    RECORD_ENTRY,
    RECORD_OF_PART,
    RECORD_LIKE,
};

/* Whatever the order of the file, privacy and blocks are in place before any post shows. */
enum record_pass {
    PASS_USERS,
    PASS_RELATIONS,
    PASS_POSTS,
    PASS_ON_POSTS,
    PASS_OF_PARTS, /* and those after it */
};

struct record {
    enum record_type type;
    int pass;
    struct user user;   /* or author */
    int64_t created_ms; /* 0 where it is not given */

    /* A post. */
    struct draft draft;
    int64_t id; /* from an export, or 0 */
    int64_t edited_ms;
    bool hidden;
    char *data; /* its meta, or the data of a user */

    struct post_name post; /* a like's, or the deleted key */
    struct user target;
    enum relation_kind kind;
    struct entry entry; /* of a relation or a suspension, just the target and the end */

    /* A user, or a group. */
    bool is_group;
    enum choice is_private;
    bool sets_state;
    enum user_state state;
    json_t *fields; /* all of them, for those that parts add */
    const struct record_kind *of_part;
};

static inline bool record_is_plain_repost(const struct record *record)
{
    return record->draft.content.text == NULL && record->draft.content.data == NULL;
}

/* `fields` has "type", and may have "deleted". End with record_fini(), even after a failure. */
bool record_init(struct record *record, json_t *fields, const uint8_t *hash_key,
                 struct error *error);

/* The same for the JSON text of fields that have passed. */
void record_restore(struct record *record, const char *json, const uint8_t *hash_key);
void record_fini(struct record *record);

/* For a `field` whose id is not a post's. */
bool record_refuse_id(const char *field, struct error *error);

/*
 * What makes two lines the same post: the author and the key or the id or, without either, the
 * author, text, data, time and links, however they were spelled. It is part of the stored format.
 */
struct post_digest {
    char post[33];  /* empty unless it is a post or a deleted key */
    char links[33]; /* the same for a post's links alone */
};

struct post_digest record_digest(const struct record *post);

/*
 * The key that a post is stored under, where `repeat` lines before it had the same digest. For one
 * without a key of its own, it starts with a space, as the app's keys cannot. Free it.
 */
char *record_stored_key(const struct record *post, int64_t repeat);
