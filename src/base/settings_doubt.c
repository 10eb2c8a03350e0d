#include "base/settings_doubt.h"

#include <jansson.h>
#include <string.h>

#include "base/settings_table.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

/* [servers] has no row in the table, and is in doubt as a whole or not at all. */
static const struct setting servers = {.key = "servers"};

static bool is_word(const char *word, size_t size, const char *text)
{
    return strlen(text) == size && strncmp(word, text, size) == 0;
}

static bool in_section(const struct setting *setting, const char *section, size_t size)
{
    return strcspn(setting->key, ".") == size && strncmp(setting->key, section, size) == 0;
}

static bool selects(const char *selection, const struct setting *setting)
{
    const char *word = selection;
    for (size_t size; *(word += strspn(word, " ")) != '\0'; word += size) {
        size = strcspn(word, " ");
        if (is_word(word, size, "all") || is_word(word, size, setting->key) ||
            in_section(setting, word, size) || (setting->live && is_word(word, size, "live")))
            return true;
    }
    return false;
}

static void doubt(struct settings *settings, const struct setting *setting)
{
    json_object_set_new(settings->in_doubt, setting->key, json_true());
}

static bool is_in_doubt(const struct settings *settings, const struct setting *setting)
{
    return json_object_get(settings->in_doubt, setting->key) != NULL;
}

void settings_doubt(struct settings *settings, const char *selection)
{
    if (selects(selection, &servers))
        doubt(settings, &servers);
    SETTINGS_FOREACH (setting)
        if (selects(selection, setting))
            doubt(settings, setting);
}

/* The setting itself if the key is known, or else each one that it is a typing error for. */
static bool doubt_nearest(struct settings *settings, const char *key)
{
    size_t least;
    setting_nearest(key, &least);
    SETTINGS_FOREACH (setting)
        if (setting_edit_distance(key, setting->key) <= (least == 0 ? 0 : SETTING_TYPO_DISTANCE))
            doubt(settings, setting);
    return least <= SETTING_TYPO_DISTANCE;
}

/* False if there is no such section. */
static bool doubt_section(struct settings *settings, const char *section, size_t size)
{
    bool known = in_section(&servers, section, size);
    if (known)
        doubt(settings, &servers);
    SETTINGS_FOREACH (setting) {
        if (in_section(setting, section, size)) {
            doubt(settings, setting);
            known = true;
        }
    }
    return known;
}

/* The line may stand under the wrong heading. */
static void doubt_other_sections(struct settings *settings, const char *name, const char *value)
{
    SETTINGS_FOREACH (setting)
        if (setting_edit_distance(name, strchr(setting->key, '.') + 1) <= SETTING_TYPO_DISTANCE)
            doubt(settings, setting);
    if (strchr(value, '=') != NULL || strstr(value, "://") != NULL)
        doubt(settings, &servers);
}

void settings_doubt_entry(struct settings *settings, const char *key, const char *value)
{
    const char *dot = strchr(key, '.');
    if (doubt_nearest(settings, key))
        return;
    if (dot != NULL && doubt_section(settings, key, (size_t)(dot - key)))
        doubt_other_sections(settings, dot + 1, value);
    else
        settings_doubt(settings, "all");
}

const char *settings_first_in_doubt(const struct settings *settings, const char *selection)
{
    if (is_in_doubt(settings, &servers) && selects(selection, &servers))
        return servers.key;
    SETTINGS_FOREACH (setting)
        if (is_in_doubt(settings, setting) && selects(selection, setting))
            return setting->key;
    return NULL;
}

struct live_settings settings_trusted_live(const struct settings *settings)
{
    struct live_settings live = settings->live;
    SETTINGS_FOREACH (setting)
        if (setting->live && is_in_doubt(settings, setting))
            live_setting_doubt(setting, &live);
    return live;
}

void settings_confine(struct settings *settings, const char *selection)
{
    ASAN_UNPOISON_MEMORY_REGION(settings, sizeof *settings);
    if (!selects(selection, &servers))
        ASAN_POISON_MEMORY_REGION(&settings->servers, sizeof settings->servers);
    SETTINGS_FOREACH (setting)
        if (!selects(selection, setting))
            ASAN_POISON_MEMORY_REGION((char *)settings + setting->offset, setting_size(setting));
}

void settings_add_mistake(struct settings *settings, const char *path, struct buf *mistakes,
                          const char *key, const char *cause)
{
    if (settings_line(settings, key) > 0)
        buf_printf(mistakes, "%s:%d: ", ERROR(STATUS_INVALID, "%s", path)->detail,
                   settings_line(settings, key));
    buf_printf(mistakes, "%s %s\n", key, cause);
    settings_doubt(settings, key);
}
