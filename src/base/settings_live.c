/* The live settings, apart from the file: PostgreSQL keeps them as JSON. */
#include <jansson.h>
#include <stdio.h>

#include "base/mem.h"
#include "base/settings_table.h"

static size_t live_offset(const struct setting *setting)
{
    return setting->offset - offsetof(struct settings, live);
}

static int64_t number_of(const struct setting *setting, const struct live_settings *live)
{
    int64_t value;
    memcpy(&value, (const char *)live + live_offset(setting), sizeof value);
    return value;
}

static void set_number(const struct setting *setting, struct live_settings *live, int64_t value)
{
    memcpy((char *)live + live_offset(setting), &value, sizeof value);
}

/* No words begin with these bytes either. */
void live_setting_doubt(const struct setting *setting, struct live_settings *live)
{
    set_number(setting, live, LIVE_IN_DOUBT);
}

json_t *live_setting_to_json(const struct setting *setting, const struct live_settings *live)
{
    if (setting->type == SETTING_WORDS && number_of(setting, live) != LIVE_IN_DOUBT)
        return json_string((const char *)live + live_offset(setting));
    if (setting->type == SETTING_CHOICE && number_of(setting, live) != LIVE_IN_DOUBT)
        return json_string(setting->choices[number_of(setting, live)]);
    return json_integer(number_of(setting, live));
}

struct words live_value_format(const struct setting *setting, const json_t *value)
{
    struct words words;
    struct quantity_text number = quantity_format(setting->range.kind, json_integer_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : number.text;
    snprintf(words.text, sizeof words.text, "%s", text[0] != '\0' ? text : "\"\"");
    return words;
}

struct words live_setting_format(const struct setting *setting, const struct live_settings *live)
{
    json_t *value = live_setting_to_json(setting, live);
    struct words words = live_value_format(setting, value);
    json_decref(value);
    return words;
}

bool live_setting_parse(const struct setting *setting, struct live_settings *live, const char *text,
                        struct error *error)
{
    void *value = (char *)live + live_offset(setting);
    if (setting->type == SETTING_WORDS)
        return words_parse(setting->key, text, value, error);
    if (setting->type == SETTING_CHOICE)
        return setting_parse_choice(setting, text, value, error);
    return quantity_parse(setting->key, text, setting->range, value, error);
}

bool live_setting_is_equal(const struct setting *setting, const struct live_settings *a,
                           const struct live_settings *b)
{
    size_t at = live_offset(setting);
    return memcmp((const char *)a + at, (const char *)b + at, setting_size(setting)) == 0;
}

void live_setting_copy(const struct setting *setting, struct live_settings *to,
                       const struct live_settings *from)
{
    size_t at = live_offset(setting);
    memcpy((char *)to + at, (const char *)from + at, setting_size(setting));
}

char *live_settings_to_json(const struct live_settings *live)
{
    json_t *object = json_object();
    SETTINGS_FOREACH (setting)
        if (setting->live)
            json_object_set_new(object, setting->key, live_setting_to_json(setting, live));
    char *text = mem_check(json_dumps(object, JSON_COMPACT));
    json_decref(object);
    return text;
}

static bool read_value(const struct setting *setting, struct live_settings *live,
                       const json_t *member)
{
    if (setting->type != SETTING_QUANTITY)
        return json_is_string(member) &&
               live_setting_parse(setting, live, json_string_value(member), &(struct error){0});
    int64_t value = json_integer_value(member);
    set_number(setting, live, value);
    return json_is_integer(member) && value >= setting->range.min && value <= setting->range.max;
}

static bool read_object(struct live_settings *live, const json_t *object, struct error *error)
{
    if (!json_is_object(object))
        return error_set(error, STATUS_INTERNAL, "the stored settings are not a JSON object");
    SETTINGS_FOREACH (setting) {
        const json_t *member = json_object_get(object, setting->key);
        if (setting->live && member == NULL && number_of(setting, live) == LIVE_IN_DOUBT)
            return error_set(error, STATUS_INVALID,
                             "the stored settings lack %s, and the file's is in doubt",
                             setting->key);
        if (!setting->live || member == NULL)
            continue;
        if (!read_value(setting, live, member))
            return error_set(error, STATUS_INTERNAL, "the stored value of %s is not valid",
                             setting->key);
    }
    return true;
}

bool live_settings_from_json(struct live_settings *live, const char *json, struct error *error)
{
    struct live_settings read = *live;
    json_t *object = json_loads(json, 0, NULL);
    bool valid = read_object(&read, object, error);
    json_decref(object);
    if (valid)
        *live = read;
    return valid;
}

void live_settings_list_ignored(const struct live_settings *given,
                                const struct live_settings *in_force, struct buf *lines)
{
    SETTINGS_FOREACH (setting) {
        if (!setting->live || number_of(setting, given) == LIVE_IN_DOUBT ||
            live_setting_is_equal(setting, given, in_force))
            continue;
        buf_printf(lines,
                   "%s is %s, and not %s as the file or the environment has it: it is a live "
                   "setting, which only `feedctl config reload` and `config set` change\n",
                   setting->key, live_setting_format(setting, in_force).text,
                   live_setting_format(setting, given).text);
    }
}
