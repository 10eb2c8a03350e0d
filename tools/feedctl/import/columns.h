/* Which of a file's columns, or of a JSON object's members, holds which field. Pure. */
#pragma once

#include "feedctl/import/row.h"

enum field_kind {
    FIELD_NAME, /* a user id or a key */
    FIELD_TEXT,
    FIELD_DATE, /* a type has two at most */
    FIELD_FLAG,
    FIELD_JSON,
    FIELD_OTHER,

    /* Any number of columns may have these. The first three say whether the row still holds. */
    FIELD_ENDED,
    FIELD_LIVE,
    FIELD_STATUS,
    FIELD_IGNORED,
};

struct field {
    const char *name;
    enum field_kind kind;
    const char *words; /* that name its column, best first, each between spaces */
};

/* What one kind of row has. The list ends with a field that has no name. */
struct row_type {
    const char *name;
    const struct field *fields;
    size_t required; /* how many of the first fields */
};

extern const struct row_type edge_type;                     /* of `import follows` */
extern const struct row_type post_type;                     /* of `import posts` */
extern const struct row_type any_record;                    /* whose only field is the type */
const struct row_type *record_type_named(const char *name); /* or NULL */

#define RECORD_TYPES                                                                       \
    "user, post, follow, mute, block, like, group, topic_follow, membership, muted_word, " \
    "list, list_member, follow_request, pin, bookmark, reaction, vote, conversation, "     \
    "message, file or link"

enum {
    COLUMN_MAPS_MAX = 64
};

/* What the command line says about a file. */
struct dialect {
    const struct row_type *type;
    const char *maps[COLUMN_MAPS_MAX]; /* FIELD=COLUMN */
    size_t map_count;
};

bool dialect_add_map(struct dialect *dialect, const char *map, struct error *error);

/* Whether the map with that index names this column. */
bool dialect_maps_column(const struct dialect *dialect, size_t index, const char *name);

/* Sets the field of each name, or NULL. It fails only where two columns would do equally well. */
bool columns_match(const struct dialect *dialect, const struct row_type *type,
                   const char *const *names, size_t count, const struct field **fields,
                   struct error *error);

/* Where a field stands among those, or SIZE_MAX. */
size_t columns_index(const struct field *field, const struct field *const *fields, size_t count);

/* Adds to a cause which columns there are, and how to say which is which. */
bool columns_refuse(const char *cause, const char *field, const char *const *names, size_t count,
                    struct error *error);

/* Where the two users of a follow stand, from 0. */
struct columns {
    size_t follower;
    size_t followee;
    bool has_liveness; /* another column says whether the row still holds */
};

/* Whether the row is a header for the dialect, as "followee,follower" is for follows. */
bool columns_find(const struct dialect *dialect, const struct row *header, struct columns *columns);

/*
 * For a header of follows that does not name both. The first two columns are meant, unless it names
 * one of them elsewhere or starts with a column that numbers the rows. False if that leaves a
 * doubt.
 */
bool columns_infer(const struct row *header, struct columns *columns);

/* Whether a field reads like the name of a column or a word of a title, rather than a user. */
bool columns_is_label(const char *field);
