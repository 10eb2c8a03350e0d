/* Every setting but the lines of [servers] and [keys]: its type, default, range and meaning. */
#pragma once

#include <jansson.h>

#include "base/quantity.h"
#include "base/settings.h"

enum setting_type {
    SETTING_QUANTITY,  /* int64_t */
    SETTING_CHOICE,    /* int64_t, the index of the choice */
    SETTING_TEXT,      /* char *, NULL if it is empty */
    SETTING_NAME,      /* char *, of letters, digits, "_" and "-" */
    SETTING_ADDRESS,   /* struct address */
    SETTING_ADDRESSES, /* struct address_list */
    SETTING_KEYS,      /* struct string_list */
    SETTING_ORIGINS,   /* struct string_list */
    SETTING_WORDS,     /* struct words */
};

enum {
    SETTING_KEY_MIN_SIZE = 32, /* of each of SETTING_KEYS */
    SETTING_TYPO_DISTANCE = 2, /* a name this many edits from a known one was meant to be it */
};

/* An item of a list holds no space, comma or quote, so any of those ends one. */
#define SETTING_SEPARATORS ", \t\r\n\"'"

struct setting {
    const char *key; /* "section.name" */
    enum setting_type type;
    bool live;            /* a quantity, a choice or words, in struct live_settings */
    bool secret;          /* never shown */
    bool required;        /* may not be empty */
    size_t offset;        /* in struct settings */
    const char *fallback; /* the default, as the file would say it */
    const char *help;
    struct quantity_range range;
    const char *const *choices; /* ends with NULL */
};

/* The settings of a section are together. The row after the last has no key. */
extern const struct setting setting_table[];

/* The choices of a setting that is on or off. */
extern const char *const setting_flags[];

#define SETTINGS_FOREACH(row) \
    for (const struct setting *(row) = setting_table; (row)->key != NULL; (row)++)

/* Finds a key in any letter case. The error for an unknown one names the nearest that is known. */
const struct setting *setting_find(const char *key, struct error *error);

/* The edits of one letter between `typed`, in any case, and all or part of a key in the table. */
size_t setting_edit_distance(const char *typed, const char *known);

/* The setting whose key is most like `key`, and how many edits of one letter lie between them. */
const struct setting *setting_nearest(const char *key, size_t *distance);

/* Replaces a value. After a failure it is as it was; the error quotes no text that may be secret.
 */
bool setting_parse(const struct setting *setting, struct settings *settings, const char *text,
                   struct error *error);

/* Adds the value as the file would say it, in one spelling for each value. Secrets too. */
void setting_format(const struct setting *setting, const struct settings *settings,
                    struct buf *text);

void setting_clear(const struct setting *setting, struct settings *settings);

/* Of its member of struct settings. */
size_t setting_size(const struct setting *setting);

bool setting_parse_choice(const struct setting *setting, const char *text, int64_t *choice,
                          struct error *error);

/* The same check as for SETTING_NAME. */
bool setting_is_name(const char *text);

/* For a live setting. Its JSON is a number, or the text of its choice or words. */
json_t *live_setting_to_json(const struct setting *setting, const struct live_settings *live);
struct words live_value_format(const struct setting *setting, const json_t *value);
struct words live_setting_format(const struct setting *setting, const struct live_settings *live);
bool live_setting_parse(const struct setting *setting, struct live_settings *live, const char *text,
                        struct error *error);
bool live_setting_is_equal(const struct setting *setting, const struct live_settings *a,
                           const struct live_settings *b);
void live_setting_copy(const struct setting *setting, struct live_settings *to,
                       const struct live_settings *from);
void live_setting_doubt(const struct setting *setting, struct live_settings *live);
