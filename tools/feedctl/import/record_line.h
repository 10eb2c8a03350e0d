/* Reads one record of any type from a line of JSON. Pure. */
#pragma once

#include "feed/relation.h"
#include "feedctl/import/post_line.h"

enum record_type {
    RECORD_USER,
    RECORD_POST,
    RECORD_DELETED_KEY,
    RECORD_RELATION,
    RECORD_LIKE,
};

struct record_line {
    enum record_type type;
    struct post_line post;

    /* For the other types. */
    char user[USER_NAME_MAX + 1];
    int64_t created_ms;          /* 0 where it is not given */
    struct post_ref target_post; /* a like's, or the deleted key */
    char target[USER_NAME_MAX + 1];
    enum relation_kind kind;

    /* A user. */
    enum choice is_private;
    bool sets_state;
    enum user_state state;
    json_t *object; /* the whole record, for the fields that parts add */
};

/* A failure leaves nothing; otherwise end with record_line_fini(). */
bool record_line_parse(struct record_line *record, const struct line *line, struct error *error);
void record_line_fini(struct record_line *record);
