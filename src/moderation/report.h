/*
 * A report is one user's complaint about a post or a user. All reports on one target gather into an
 * item, which is what moderators see in their queue.
 */
#pragma once

#include <jansson.h>

#include "feed/post_name.h"

enum {
    REPORT_REASON_MAX = 128,
    REPORT_TEXT_MAX = 4096,
    REASONS_IN_AN_ITEM = 20, /* further ones are counted as "other" */
};

/* The numbers are part of the stored format. */
enum item_state {
    ITEM_OPEN = 1,
    ITEM_RESOLVED = 2,
    ITEM_DISMISSED = 3,
};

struct report {
    struct post_name post;
    struct user user; /* if no post is given */
    char reason[REPORT_REASON_MAX + 1];
    char text[REPORT_TEXT_MAX + 1];
};

bool report_init(struct report *report, const json_t *object, bool names_other,
                 const uint8_t *hash_key, struct error *error);

/* `name` may be NULL, which is an error. */
bool item_state_parse(const char *name, enum item_state *state, struct error *error);

/* Takes a post's JSON, and drops what is not its author's own, or may be erased without them. */
char *copy_as_evidence(const char *json);
