#include "feed/entry.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/source.h"
#include "feed/traits.h"
#include "feed/user.h"

static const struct collection_rules rules[] = {
    [COLLECTION_TOPICS] = {"topic_follow", "topic", "followed topics", 1000},
    [COLLECTION_GROUPS] = {"membership", "group", "groups", 1000},
    [COLLECTION_MUTED_WORDS] = {"muted_word", "words", "muted words", 500},
    [COLLECTION_LISTS] = {"list", "list", "lists", LISTS_MAX},
    [COLLECTION_LIST_MEMBERS] = {"list_member", "list", "members in a list", 5000},
    [COLLECTION_FOLLOW_REQUESTS] = {"follow_request", NULL, "open requests to follow", 1000},
    [COLLECTION_PINS] = {"pin", NULL, "pins", 5},
    [COLLECTION_BOOKMARKS] = {.record = "bookmark"},
    [COLLECTION_REACTIONS] = {"reaction", .name_field = "kind"},
    [COLLECTION_VOTES] = {.record = "vote"},
};

const struct collection_rules *collection_rules(enum collection collection)
{
    return &rules[collection];
}

enum collection collection_of_record(const char *type)
{
    size_t index = ARRAY_SIZE(rules) - 1;
    while (index > 0 && strcmp(rules[index].record, type) != 0)
        index--;
    return (enum collection)index;
}

int64_t reaction_tag(struct word kind)
{
    return (int64_t)(XXH3_64bits(kind.text, kind.size) | UINT64_C(1) << 63);
}

bool entry_set_name(struct entry *entry, const uint8_t *hash_key, const char *field,
                    const char *name, struct error *error)
{
    enum collection collection = entry->collection;
    bool is_phrase = collection == COLLECTION_TOPICS || collection == COLLECTION_MUTED_WORDS;
    if (collection == COLLECTION_TOPICS)
        name = phrase_without_hash(name);
    if (is_phrase ? !phrase_check(field, name, error)
                  : !name_check(field, name, strlen(name), USER_NAME_MAX, error))
        return false;

    snprintf(entry->name, sizeof entry->name, "%s", name);
    if (is_phrase)
        entry->target = topic_number(hash_key, name);
    else if (collection == COLLECTION_GROUPS)
        entry->target = group_number(hash_key, name);
    else if (collection == COLLECTION_LISTS)
        entry->target = list_number(hash_key, name);
    else if (collection == COLLECTION_LIST_MEMBERS)
        entry->tag = list_number(hash_key, name);
    else
        entry->tag = reaction_tag((struct word){name, strlen(name)});
    return true;
}

bool entry_set_option(struct entry *entry, const json_t *option, struct error *error)
{
    entry->tag = json_integer_value(option);
    return (json_is_integer(option) && entry->tag >= 0 && entry->tag < POLL_OPTIONS_MAX) ||
           error_set(error, STATUS_INVALID, "option must be the number of a poll's option, from 0");
}
