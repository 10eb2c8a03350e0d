/* The settings file, and the live settings as PostgreSQL keeps them. */
#include "base/settings_doubt.h"
#include "base/settings_load.h"
#include "base/settings_table.h"
#include "fuzz.h"

static void check_mistakes(const char *lines)
{
    for (size_t size; *lines != '\0'; lines += size + 1) {
        size = strcspn(lines, "\n");
        assert(size > 0 && lines[size] == '\n');
        assert_plain_text(lines, size);
    }
}

/* Each value reads back from the form in which feedctl shows it. */
static void check_values(struct settings *settings)
{
    SETTINGS_FOREACH (setting) {
        struct buf shown = {0};
        struct buf again = {0};
        setting_format(setting, settings, &shown);
        bool parsed = setting_parse(setting, settings, shown.data, &(struct error){0});
        setting_format(setting, settings, &again);
        assert(parsed && strcmp(shown.data, again.data) == 0);
        buf_fini(&shown);
        buf_fini(&again);
    }
}

static void check_live(const struct live_settings *live)
{
    char *json = live_settings_to_json(live);
    struct live_settings again = {0};
    bool parsed = live_settings_from_json(&again, json, &(struct error){0});
    assert(parsed && memcmp(&again, live, sizeof again) == 0);
    free(json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    clearenv(); /* it would override the file */
    struct settings settings;
    struct buf mistakes = {0};
    bool valid = settings_load(&settings, fuzz_file(data, size), NULL, &mistakes);
    assert(valid == (mistakes.size == 0));
    assert(valid == (settings_first_in_doubt(&settings, "all") == NULL));
    if (!valid)
        check_mistakes(mistakes.data);
    check_values(&settings);

    char *json = mem_copy(data, size);
    live_settings_from_json(&settings.live, json, &(struct error){0});
    check_live(&settings.live);
    free(json);
    buf_fini(&mistakes);
    settings_fini(&settings);
    return 0;
}
