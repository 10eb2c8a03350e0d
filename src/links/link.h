/*
 * The rules of short links. A link is on the shard of its code, and listed on that of its owner.
 * A code is a counter put through a keyed permutation, so undoing that tells, without a lookup,
 * that nearly any guess is no code.
 */
#pragma once

#include <jansson.h>

#include "base/buf.h"
#include "feed/user.h"

enum {
    CODE_SIZE = 7,
    ALIAS_MAX = 64,
    TARGET_URL_MAX = 4096,

    /* These are part of the stored format. A change names a code's number, or one of the next two.
     */
    CHANGE_LINKS = 19,
    ALIAS_BUCKETS = 4096, /* by the low bits of their numbers */
    KEY_OF_COUNTER = 4096,
};

/* The numbers are part of the stored format. */
enum link_state {
    LINK_ON = 0,
    LINK_DISABLED = 1,
    LINK_LOCKED = 2, /* disabled by the app, which alone can undo that */
    LINK_ERASED = 3,
};

struct code {
    char text[ALIAS_MAX + 1];
};

/* These two undo each other. The second gives -1 for a text that has not the form of a code. */
struct code code_of(const uint8_t key[USER_HASH_KEY_SIZE], int64_t counter);
int64_t counter_of(const uint8_t key[USER_HASH_KEY_SIZE], const char *code);

/* It gives the shard, as a user's number does. */
int64_t code_number(const uint8_t key[USER_HASH_KEY_SIZE], const char *code);

#define ALIAS_RULE "must be 1 to 64 letters, digits, \"-\" or \"_\""

/* Any code is also a valid alias. */
bool alias_parse(const char *text, struct code *code);

/* `base` is links.base_url, or NULL. `field` names the URL in an error. */
bool target_url_check(const char *field, const char *url, const char *base, struct error *error);

/* As a header takes it, with all but ASCII escaped. */
void target_url_escape(const char *url, struct buf *out);

/* It borrows its strings. */
struct link {
    int64_t id;
    int64_t owner;
    int64_t created_ms;
    int64_t expires_ms;
    enum link_state state;
    const char *code;
    const char *url;
    int64_t clicks;
    const char *clicks_by_day; /* a JSON object */
};

json_t *link_to_json(const struct link *link, const char *base);

const struct error *no_such_link(void);
