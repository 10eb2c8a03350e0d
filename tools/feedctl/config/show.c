/* The commands that only read the settings: show and history. */
#include <inttypes.h>

#include "base/settings_table.h"
#include "base/timestamp.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "ops/versions.h"

static void print_heading(const struct history_entry *entry)
{
    terminal_line(stdout, "version %" PRId64 ", %s, by %s: %s", entry->version,
                  timestamp_format(entry->changed_ms).text, entry->changed_by, entry->action);
}

/* The settings that are read at the start, as text and without their secrets. */
static json_t *startup_to_json(const struct settings *settings)
{
    json_t *values = json_object();
    SETTINGS_FOREACH (setting) {
        struct buf text = {0};
        setting_format(setting, settings, &text);
        if (!setting->live)
            json_object_set_new(
                values, setting->key,
                json_string(setting->secret && text.size > 0 ? "(secret)" : text.data));
        buf_fini(&text);
    }
    return values;
}

static void print_live(const struct setting *setting, const struct history_entry *entry,
                       const struct live_settings *file)
{
    const char *note = live_setting_is_equal(setting, file, &entry->live) ? ""
                       : live_setting_is_equal(setting, file, &entry->file)
                           ? "  ; overrides the file"
                           : "  ; the file has changed, and is not yet reloaded";
    terminal_line(stdout, "  %s = %s%s", setting->key,
                  live_setting_format(setting, &entry->live).text, note);
}

static void print_settings(const struct ctl *ctl, const struct history_entry *entry)
{
    print_heading(entry);
    SETTINGS_FOREACH (setting)
        if (setting->live)
            print_live(setting, entry, &ctl->settings.live);

    terminal_line(stdout, "read at the start, from %s and the environment:", ctl->config_path);
    json_t *startup = startup_to_json(&ctl->settings);
    const char *key;
    json_t *value;
    json_object_foreach (startup, key, value)
        terminal_line(stdout, "  %s = %s", key, json_string_value(value));
    json_decref(startup);
}

static bool run_show(struct ctl *ctl, struct error *error)
{
    struct history history;
    bool read = WAIT_FOR(ctl->ops.loop, error, history_read, ctl->ops.store, 1, &ctl->live_fallback,
                         &history);
    if (read && ctl->line.json) {
        json_t *shown = versions_entry_to_json(&history.entries[0]);
        json_object_set_new(shown, "file", versions_live_to_json(&ctl->settings.live));
        json_object_set_new(shown, "startup", startup_to_json(&ctl->settings));
        terminal_json(shown);
    } else if (read) {
        print_settings(ctl, &history.entries[0]);
    }
    history_fini(&history);
    return read;
}

/* `earlier` is NULL for the first version. */
static void print_entry(const struct history_entry *entry, const struct history_entry *earlier)
{
    print_heading(entry);
    SETTINGS_FOREACH (setting) {
        if (!setting->live)
            continue;
        struct words value = live_setting_format(setting, &entry->live);
        if (earlier == NULL)
            terminal_line(stdout, "  %s = %s", setting->key, value.text);
        else if (!live_setting_is_equal(setting, &earlier->live, &entry->live))
            terminal_line(stdout, "  %s: %s -> %s", setting->key,
                          live_setting_format(setting, &earlier->live).text, value.text);
    }
}

static bool run_history(struct ctl *ctl, struct error *error)
{
    struct history history;
    bool read = WAIT_FOR(ctl->ops.loop, error, history_read, ctl->ops.store, INT64_MAX,
                         &ctl->live_fallback, &history);
    if (read && ctl->line.json) {
        terminal_json(versions_to_json(&history));
    } else if (read) {
        for (size_t i = 0; i < history.count; i++)
            print_entry(&history.entries[i],
                        i + 1 < history.count ? &history.entries[i + 1] : NULL);
    }
    history_fini(&history);
    return read;
}

const struct command config_show_command = {
    .name = "config show",
    .summary = "print the settings in force",
    .uses = "all",
    .run = run_show,
};

const struct command config_history_command = {
    .name = "config history",
    .summary = "print every version of the live settings, newest first",
    .uses = "",
    .run = run_history,
};
