/*
 * An entry is one thing that a user has chosen, other than a like or a relation: a topic to follow,
 * a member of a list, a bookmark. Each is in one of the user's collections, has a target, and in
 * some collections a tag. All are stored, listed, exported and erased alike.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/words.h"
#include "feed/phrase.h"

/* The numbers are part of the stored format, and SQL relies on their order. */
enum collection {
    /* These shape the user's feeds, so a change deletes their timeline. */
    COLLECTION_TOPICS = 1,
    COLLECTION_GROUPS = 2,
    COLLECTION_MUTED_WORDS = 3,
    COLLECTION_LISTS = 4,
    COLLECTION_LIST_MEMBERS = 5, /* the tag is the list */

    COLLECTION_FOLLOW_REQUESTS = 6,
    COLLECTION_PINS = 7,

    /* These are part of the reader's state, and the last two are counted. */
    COLLECTION_BOOKMARKS = 8,
    COLLECTION_REACTIONS = 9, /* the tag is the kind */
    COLLECTION_VOTES = 10,    /* the tag is the option */
};

enum {
    LISTS_MAX = 100,
};

struct entry {
    enum collection collection;
    int64_t tag;
    int64_t target;
    int64_t until_ms;               /* 0 if it does not end by itself */
    char name[PHRASE_SIZE_MAX + 1]; /* of the tag, or else of a target that is no user or post */
};

struct collection_rules {
    const char *record;     /* its type in exports and imports */
    const char *name_field; /* NULL if its entries have no name */
    const char *plural;     /* for errors */
    int64_t most;           /* of one user with one tag; 0 for no limit */
};

const struct collection_rules *collection_rules(enum collection collection);

/* The collection whose records have this type, or 0. */
enum collection collection_of_record(const char *type);

static inline bool collection_has_users(enum collection collection)
{
    return collection == COLLECTION_LIST_MEMBERS || collection == COLLECTION_FOLLOW_REQUESTS;
}

static inline bool collection_has_posts(enum collection collection)
{
    return collection >= COLLECTION_PINS;
}

/* Checks a name for the entry's collection, and sets it with the target or the tag that it gives.
 */
bool entry_set_name(struct entry *entry, const uint8_t *hash_key, const char *field,
                    const char *name, struct error *error);

/* For a vote. `option` may be NULL, which is an error. */
bool entry_set_option(struct entry *entry, const json_t *option, struct error *error);

/* Unlike any option of a poll. It is part of the stored format. */
int64_t reaction_tag(struct word kind);

/* What a user has chosen on one post is kept as bits. */
enum {
    CHOSE_BOOKMARK = 1,
    CHOSE_OPTION_SHIFT = 1, /* four bits, with the option plus one */
    CHOSE_KINDS_SHIFT = 8,  /* a bit for each word of reactions.kinds */
};

/* -1 if they have not voted. */
static inline int chosen_option(int64_t choices)
{
    return (int)(choices >> CHOSE_OPTION_SHIFT & 15) - 1;
}
