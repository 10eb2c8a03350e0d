/* The live settings, apart from the file: PostgreSQL keeps them as JSON. */
#include <jansson.h>

#include "base/mem.h"
#include "base/settings_table.h"

static size_t live_offset(const struct setting *setting)
{
    return setting->offset - offsetof(struct settings, live);
}

int64_t live_setting_get(const struct setting *setting, const struct live_settings *live)
{
    int64_t value;
    memcpy(&value, (const char *)live + live_offset(setting), sizeof value);
    return value;
}

void live_setting_set(const struct setting *setting, struct live_settings *live, int64_t value)
{
    memcpy((char *)live + live_offset(setting), &value, sizeof value);
}

char *live_settings_to_json(const struct live_settings *live)
{
    json_t *object = json_object();
    SETTINGS_FOREACH (setting)
        if (setting->live)
            json_object_set_new(object, setting->key,
                                json_integer(live_setting_get(setting, live)));
    char *text = mem_check(json_dumps(object, JSON_COMPACT));
    json_decref(object);
    return text;
}

static bool read_object(struct live_settings *live, const json_t *object, struct error *error)
{
    if (!json_is_object(object))
        return error_set(error, STATUS_INTERNAL, "the stored settings are not a JSON object");
    SETTINGS_FOREACH (setting) {
        const json_t *member = json_object_get(object, setting->key);
        if (setting->live && member == NULL && live_setting_get(setting, live) == LIVE_IN_DOUBT)
            return error_set(error, STATUS_INVALID,
                             "the stored settings lack %s, and the file's is in doubt",
                             setting->key);
        if (!setting->live || member == NULL)
            continue;
        int64_t value = json_integer_value(member);
        if (!json_is_integer(member) || value < setting->range.min || value > setting->range.max)
            return error_set(error, STATUS_INTERNAL, "the stored value of %s is not valid",
                             setting->key);
        live_setting_set(setting, live, value);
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
        int64_t value = setting->live ? live_setting_get(setting, given) : LIVE_IN_DOUBT;
        if (value == LIVE_IN_DOUBT || value == live_setting_get(setting, in_force))
            continue;
        buf_printf(lines,
                   "%s is %s, and not %s as the file or the environment has it: it is a live "
                   "setting, which only `feedctl config reload` and `config set` change\n",
                   setting->key,
                   quantity_format(setting->range.kind, live_setting_get(setting, in_force)).text,
                   quantity_format(setting->range.kind, value).text);
    }
}
