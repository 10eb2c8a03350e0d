#include "feedctl/import/columns.h"

#include <ctype.h>

#include "base/mem.h"

#define NOWHERE SIZE_MAX

/* In order of preference: beside "from" and "to", a "source" is something else. */
static const struct {
    const char *follower;
    const char *followee;
} pairs[] = {
    {"follower", "followee"}, {"follower", "followed"}, {"from", "to"},
    {"source", "target"},     {"src", "dst"},
};

static const char *const other_labels[] = {
    "account",      "createdat", "date",      "dest",      "destination", "edge",
    "edges",        "export",    "followers", "following", "follows",     "friend",
    "friends",      "graph",     "id",        "name",      "node",        "node1",
    "node2",        "publisher", "receiver",  "sender",    "since",       "subscriber",
    "subscription", "timestamp", "user",      "username",  "weight",
};

struct word {
    char text[32];
};

static void drop_suffix(struct word *word, const char *suffix)
{
    size_t size = strlen(word->text);
    size_t suffix_size = strlen(suffix);
    if (size > suffix_size && strcmp(word->text + size - suffix_size, suffix) == 0)
        word->text[size - suffix_size] = '\0';
}

/* "FromNodeId", "from_user_id" and "From ID" are all "from". */
static struct word word_of(const char *field)
{
    struct word word = {0};
    for (size_t size = 0; *field != '\0' && size < sizeof word.text - 1; field++)
        if (strchr("_- ", *field) == NULL)
            word.text[size++] = (char)tolower((unsigned char)*field);
    drop_suffix(&word, "id");
    drop_suffix(&word, "node");
    drop_suffix(&word, "user");
    return word;
}

/* Where each pair's words first stand, or NOWHERE. */
static void locate(const struct row *header, struct columns found[ARRAY_SIZE(pairs)])
{
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        found[i] = (struct columns){NOWHERE, NOWHERE};
    for (size_t column = header->count; column-- > 0;) {
        struct word word = word_of(row_field(header, column));
        for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
            if (strcmp(word.text, pairs[i].follower) == 0)
                found[i].follower = column;
            if (strcmp(word.text, pairs[i].followee) == 0)
                found[i].followee = column;
        }
    }
}

static bool has_both(struct columns columns)
{
    return columns.follower != NOWHERE && columns.followee != NOWHERE;
}

/* The best whole pair, or else the best word for each column. */
static struct columns named_columns(const struct row *header)
{
    struct columns found[ARRAY_SIZE(pairs)];
    struct columns best = {NOWHERE, NOWHERE};
    locate(header, found);
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        if (has_both(found[i]))
            return found[i];
        if (best.follower == NOWHERE)
            best.follower = found[i].follower;
        if (best.followee == NOWHERE)
            best.followee = found[i].followee;
    }
    return best;
}

bool columns_find(const struct row *header, struct columns *columns)
{
    *columns = named_columns(header);
    return has_both(*columns);
}

static bool starts_with_row_numbers(const struct row *header)
{
    static const char *const headings[] = {"", "#", "id", "index", "row"};
    struct word first = word_of(row_field(header, 0));
    for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
        if (strcmp(first.text, headings[i]) == 0)
            return header->count > 2;
    return false;
}

bool columns_infer(const struct row *header, struct columns *columns)
{
    struct columns named = named_columns(header);
    if (header->count == 2 && (named.follower == 1 || named.followee == 0)) {
        *columns = (struct columns){1, 0};
        return true;
    }
    *columns = (struct columns){0, 1};
    return (named.follower == NOWHERE || named.follower == 0) &&
           (named.followee == NOWHERE || named.followee == 1) && !starts_with_row_numbers(header);
}

bool columns_is_label(const char *field)
{
    struct word word = word_of(field);
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        if (strcmp(word.text, pairs[i].follower) == 0 || strcmp(word.text, pairs[i].followee) == 0)
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(other_labels); i++)
        if (strcmp(word.text, other_labels[i]) == 0)
            return true;
    return false;
}
