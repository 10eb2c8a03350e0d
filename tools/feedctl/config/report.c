#include "feedctl/config/report.h"

#include "base/settings_table.h"
#include "feedctl/cli/member.h"
#include "feedctl/cli/terminal.h"

static struct words value_at(const json_t *row, const char *member)
{
    const struct setting *setting = setting_find(member_text(row, "key"), &(struct error){0});
    return live_value_format(setting, json_object_get(row, member));
}

static void print_values(const json_t *report)
{
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(report, "changes"), i, row)
        terminal_line(stdout, "%s: %s -> %s", member_text(row, "key"), value_at(row, "from").text,
                      value_at(row, "to").text);
    json_array_foreach (json_object_get(report, "overridden"), i, row)
        terminal_line(
            stdout, "%s is overridden: it stays %s, and --force would make it the file's %s",
            member_text(row, "key"), value_at(row, "value").text, value_at(row, "file").text);
}

static void print_figure(const json_t *effect, const char *member, const char *label)
{
    terminal_line(stdout, "  %s: %lld -> %lld", label,
                  member_number(json_object_get(effect, "before"), member),
                  member_number(json_object_get(effect, "after"), member));
}

static void print_effect(const json_t *effect)
{
    terminal_line(stdout, "  authors who change sides, to %s: %lld", member_text(effect, "to"),
                  member_number(effect, "authors_changing_sides"));
    print_figure(effect, "pulled_authors", "pulled authors");
    print_figure(effect, "pulled_follows", "follows that are merged when reading");
    print_figure(effect, "deliveries", "deliveries, if all posts so far were posted again");
}

static void print_processes(const json_t *processes)
{
    if (json_array_size(processes) == 0)
        terminal_line(stdout, "  no process is running; each will start with it");
    size_t i;
    const json_t *process;
    json_array_foreach (processes, i, process) {
        bool applied = member_is_true(process, "applied");
        terminal_line(stdout, "  %-6s  pid %lld on %s %s", member_text(process, "role"),
                      member_number(process, "pid"), member_text(process, "host"),
                      applied ? "has applied it" : "does not answer; it will catch up by itself");
    }
}

void config_report_print(const json_t *report)
{
    print_values(report);
    const json_t *effect = json_object_get(report, "threshold");
    if (effect != NULL)
        print_effect(effect);

    const char *outcome = member_is_true(report, "dry_run") ? "this is a dry run; "
                          : json_array_size(json_object_get(report, "changes")) == 0
                              ? "no value has changed; "
                              : "";
    terminal_line(stdout, "%sversion %lld is in force", outcome, member_number(report, "version"));
    const json_t *processes = json_object_get(report, "processes");
    if (processes != NULL)
        print_processes(processes);
}
