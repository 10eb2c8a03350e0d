/* Between text and the value of one setting, for each type. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/settings_table.h"

enum {
    NAME_MAX_SIZE = 63,
    PORT_MAX = 65535,
};

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Each member starts where the setting's own does. */
union value {
    int64_t number;
    char *text;
    struct address address;
    struct address_list addresses;
    struct string_list list;
    struct words words;
};

static const size_t value_sizes[] = {
    [SETTING_QUANTITY] = sizeof(int64_t),
    [SETTING_CHOICE] = sizeof(int64_t),
    [SETTING_TEXT] = sizeof(char *),
    [SETTING_NAME] = sizeof(char *),
    [SETTING_ADDRESS] = sizeof(struct address),
    [SETTING_ADDRESSES] = sizeof(struct address_list),
    [SETTING_KEYS] = sizeof(struct string_list),
    [SETTING_ORIGINS] = sizeof(struct string_list),
    [SETTING_WORDS] = sizeof(struct words),
};

size_t setting_size(const struct setting *setting)
{
    return value_sizes[setting->type];
}

static union value value_load(const struct setting *setting, const struct settings *settings)
{
    union value value = {.list = {0}};
    memcpy(&value, (const char *)settings + setting->offset, value_sizes[setting->type]);
    return value;
}

static void value_free(const struct setting *setting, union value *value)
{
    if (setting->type == SETTING_TEXT || setting->type == SETTING_NAME)
        free(value->text);
    if (setting->type == SETTING_ADDRESS)
        free(value->address.host);
    if (setting->type == SETTING_ADDRESSES) {
        for (size_t i = 0; i < value->addresses.count; i++)
            free(value->addresses.items[i].host);
        free(value->addresses.items);
    }
    if (setting->type == SETTING_KEYS || setting->type == SETTING_ORIGINS) {
        for (size_t i = 0; i < value->list.count; i++)
            free(value->list.items[i]);
        free(value->list.items);
    }
}

bool setting_parse_choice(const struct setting *setting, const char *text, int64_t *choice,
                          struct error *error)
{
    static const char *const other_flags[] = {"no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; setting->choices == setting_flags && i < ARRAY_SIZE(other_flags); i++)
        text = strcasecmp(text, other_flags[i]) == 0 ? setting_flags[i % 2] : text;
    for (int64_t i = 0; setting->choices[i] != NULL; i++) {
        if (strcasecmp(setting->choices[i], text) == 0) {
            *choice = i;
            return true;
        }
    }

    struct buf choices = {0};
    for (size_t i = 0; setting->choices[i] != NULL; i++)
        buf_printf(&choices, "%s%s", i > 0 ? ", " : "", setting->choices[i]);
    error_format(error, STATUS_INVALID, "%s: \"%.40s\" is not one of %s", setting->key, text,
                 choices.data);
    buf_fini(&choices);
    return false;
}

bool setting_is_name(const char *text)
{
    size_t size = strspn(text, LETTERS_AND_DIGITS "_-");
    return size > 0 && size <= NAME_MAX_SIZE && text[size] == '\0';
}

/* The error does not quote the text: a URL given by mistake may hold a password. */
static bool parse_address(const struct setting *setting, const char *text, struct address *address,
                          struct error *error)
{
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t size = strspn(host, bracketed ? LETTERS_AND_DIGITS ":.%" : LETTERS_AND_DIGITS "._-");
    const char *separator = bracketed ? "]:" : ":";
    if (size == 0 || strncmp(host + size, separator, strlen(separator)) != 0)
        return error_set(error, STATUS_INVALID, "%s: write HOST:PORT, such as %s or [::1]:8080",
                         setting->key,
                         *setting->fallback != '\0' ? setting->fallback : "10.0.0.1:6379");

    const char *digits = host + size + strlen(separator);
    char *end;
    long port = strtol(digits, &end, 10);
    if (*end != '\0' || port < 1 || port > PORT_MAX)
        return error_set(error, STATUS_INVALID, "%s: write HOST:PORT, with a port from 1 to %d",
                         setting->key, PORT_MAX);
    *address = (struct address){mem_copy(host, size), (int)port};
    return true;
}

static bool parse_addresses(const struct setting *setting, const char *text,
                            struct address_list *list, struct error *error)
{
    bool valid = true;
    for (size_t size; valid && *(text += strspn(text, SETTING_SEPARATORS)) != '\0'; text += size) {
        size = strcspn(text, SETTING_SEPARATORS);
        char *item = mem_copy(text, size);
        list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
        valid = parse_address(setting, item, &list->items[list->count], error);
        list->count += valid;
        free(item);
    }
    return valid;
}

static bool check_key(const struct setting *setting, const char *key, size_t ordinal,
                      struct error *error)
{
    return strlen(key) >= SETTING_KEY_MIN_SIZE ||
           error_set(error, STATUS_INVALID,
                     "%s: key %zu has %zu bytes and needs at least %d, with no space, "
                     "comma or quote; make one with `openssl rand -hex 32`",
                     setting->key, ordinal, strlen(key), SETTING_KEY_MIN_SIZE);
}

/* Spells it as browsers do: in lower case, with no final slash. */
static bool check_origin(const struct setting *setting, char *origin, struct error *error)
{
    for (char *letter = origin; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    char *host = strstr(origin, "://");
    char *rest = host != NULL ? host + 3 + strspn(host + 3, LETTERS_AND_DIGITS "._-:[]") : NULL;
    if (rest != NULL && rest > host + 3 && (*rest == '\0' || strcmp(rest, "/") == 0))
        *rest = '\0';
    else if (strcmp(origin, "*") != 0)
        return error_set(error, STATUS_INVALID,
                         "%s: \"%.60s\" is neither * nor an origin such as https://app.example.org",
                         setting->key, origin);
    return true;
}

static bool parse_list(const struct setting *setting, const char *text, struct string_list *list,
                       struct error *error)
{
    for (size_t size; *(text += strspn(text, SETTING_SEPARATORS)) != '\0'; text += size) {
        size = strcspn(text, SETTING_SEPARATORS);
        list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
        char *item = list->items[list->count++] = mem_copy(text, size);
        if (setting->type == SETTING_KEYS ? !check_key(setting, item, list->count, error)
                                          : !check_origin(setting, item, error))
            return false;
    }
    return true;
}

static bool parse_value(const struct setting *setting, const char *text, union value *value,
                        struct error *error)
{
    switch (setting->type) {
    case SETTING_QUANTITY:
        return quantity_parse(setting->key, text, setting->range, &value->number, error);
    case SETTING_CHOICE:
        return setting_parse_choice(setting, text, &value->number, error);
    case SETTING_ADDRESS:
        return parse_address(setting, text, &value->address, error);
    case SETTING_ADDRESSES:
        return parse_addresses(setting, text, &value->addresses, error);
    case SETTING_KEYS:
    case SETTING_ORIGINS:
        return parse_list(setting, text, &value->list, error);
    case SETTING_WORDS:
        return words_parse(setting->key, text, &value->words, error);
    case SETTING_NAME:
        if (!setting_is_name(text))
            return error_set(error, STATUS_INVALID,
                             "%s: a name has 1 to %d letters, digits, \"_\" and \"-\"",
                             setting->key, NAME_MAX_SIZE);
        break;
    case SETTING_TEXT:
        break;
    }
    value->text = text[0] != '\0' ? mem_copy_string(text) : NULL;
    return true;
}

bool setting_parse(const struct setting *setting, struct settings *settings, const char *text,
                   struct error *error)
{
    /* Only text and keys can hold ; or #. In other values, either starts a comment. */
    bool is_text = setting->type == SETTING_TEXT || setting->type == SETTING_KEYS;
    char *word = mem_copy(text, strcspn(text, is_text ? "" : ";#"));
    union value value = {.list = {0}};
    bool valid = parse_value(setting, word, &value, error);
    free(word);
    if (!valid) {
        value_free(setting, &value);
        return false;
    }
    setting_clear(setting, settings);
    memcpy((char *)settings + setting->offset, &value, value_sizes[setting->type]);
    return true;
}

void setting_clear(const struct setting *setting, struct settings *settings)
{
    union value value = value_load(setting, settings);
    value_free(setting, &value);
    memset((char *)settings + setting->offset, 0, value_sizes[setting->type]);
}

static void format_address(const struct address *address, struct buf *text)
{
    buf_printf(text, strchr(address->host, ':') != NULL ? "[%s]:%d" : "%s:%d", address->host,
               address->port);
}

void setting_format(const struct setting *setting, const struct settings *settings,
                    struct buf *text)
{
    union value value = value_load(setting, settings);
    buf_reserve(text, 0);
    switch (setting->type) {
    case SETTING_QUANTITY:
        buf_add_string(text, quantity_format(setting->range.kind, value.number).text);
        break;
    case SETTING_CHOICE:
        buf_add_string(text, setting->choices[value.number]);
        break;
    case SETTING_TEXT:
    case SETTING_NAME:
        buf_add_string(text, value.text != NULL ? value.text : "");
        break;
    case SETTING_WORDS:
        buf_add_string(text, value.words.text);
        break;
    case SETTING_ADDRESS:
        format_address(&value.address, text);
        break;
    case SETTING_ADDRESSES:
        for (size_t i = 0; i < value.addresses.count; i++) {
            buf_add_string(text, i > 0 ? ", " : "");
            format_address(&value.addresses.items[i], text);
        }
        break;
    case SETTING_KEYS:
    case SETTING_ORIGINS:
        for (size_t i = 0; i < value.list.count; i++)
            buf_printf(text, "%s%s", i > 0 ? ", " : "", value.list.items[i]);
        break;
    }
}
