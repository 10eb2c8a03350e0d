/* The sample file and the reference say what the table says. It runs in the project's root. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/settings_load.h"
#include "base/settings_table.h"

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    enum {
        SIZE_MAX_READ = 1 << 16
    };
    char *text = calloc(1, SIZE_MAX_READ);
    assert_in_range(fread(text, 1, SIZE_MAX_READ, file), 1, SIZE_MAX_READ - 1);
    assert_int_equal(fclose(file), 0);
    return text;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

static void add_range(struct buf *row, const struct setting *setting)
{
    const struct quantity_range *range = &setting->range;
    if (setting->type == SETTING_QUANTITY) {
        buf_printf(row, "%s ", quantity_format(range->kind, range->min).text);
        if (range->max == INT64_MAX)
            buf_add_string(row, "or more ");
        else
            buf_printf(row, "to %s ", quantity_format(range->kind, range->max).text);
    }
    for (size_t i = 0; setting->type == SETTING_CHOICE && setting->choices[i] != NULL; i++)
        buf_printf(row, "%s%s ", setting->choices[i], setting->choices[i + 1] != NULL ? "," : "");
}

static void the_reference_has_a_row_for_each_setting(void **state)
{
    (void)state;
    char *page = read_file("docs/settings.md");
    const char *after_live = strstr(page, "## Settings that are read at the start");
    size_t count = 0;
    SETTINGS_FOREACH (setting) {
        struct buf row = {0};
        buf_printf(&row, "\n| `%s` | ", setting->key);
        if (setting->fallback[0] != '\0')
            buf_printf(&row, "`%s` ", setting->fallback);
        buf_add_string(&row, "| ");
        add_range(&row, setting);
        buf_printf(&row, "| %s |\n", setting->help);
        const char *found = strstr(page, row.data);
        if (found == NULL || (found < after_live) != setting->live)
            fail_msg("docs/settings.md needs, in the right table:%s", row.data);
        buf_fini(&row);
        count++;
    }
    assert_int_equal(count_of(page, "\n| `"), count);
    free(page);
}

static void the_sample_has_each_setting_in_its_section(void **state)
{
    (void)state;
    char *sample = read_file("config/feedd.ini");
    size_t commented_out = 0;
    SETTINGS_FOREACH (setting) {
        int section_size = (int)strcspn(setting->key, ".");
        struct buf section = {0};
        struct buf lines = {0};
        buf_printf(&section, "\n[%.*s]\n", section_size, setting->key);
        buf_printf(&lines, "; %s\n%s%s%s =%s%s\n", setting->help,
                   setting->required && setting->fallback[0] == '\0' ? "; Required.\n" : "",
                   setting->live ? "; Live.\n" : "#", setting->key + section_size + 1,
                   setting->fallback[0] != '\0' ? " " : "", setting->fallback);
        const char *start = strstr(sample, section.data);
        const char *found = start != NULL ? strstr(start, lines.data) : NULL;
        if (found == NULL || memmem(start + 1, (size_t)(found - start), "\n[", 2) != NULL)
            fail_msg("config/feedd.ini needs:%s%s", section.data, lines.data);
        commented_out += !setting->live;
        buf_fini(&section);
        buf_fini(&lines);
    }
    assert_int_equal(count_of(sample, "\n#"), commented_out);
    free(sample);
}

static void the_sample_needs_only_a_key(void **state)
{
    (void)state;
    struct settings settings;
    struct buf mistakes = {0};
    clearenv();
    assert_false(settings_load(&settings, "config/feedd.ini", NULL, &mistakes));
    assert_string_equal(mistakes.data, "config/feedd.ini: auth.server_keys is required\n");
    settings_fini(&settings);
    buf_fini(&mistakes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_has_a_row_for_each_setting),
        cmocka_unit_test(the_sample_has_each_setting_in_its_section),
        cmocka_unit_test(the_sample_needs_only_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
