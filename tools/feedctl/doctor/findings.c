#include "feedctl/doctor/findings.h"

#include <string.h>

#include "feedctl/cli/terminal.h"

static const char *const verdicts[] = {"ok", "warning", "failure"};

void findings_add(struct examined examined, const char *check, bool sound, enum verdict otherwise,
                  const char *fix, const char *found, ...)
{
    va_list arguments;
    va_start(arguments, found);
    json_t *text = json_vsprintf(found, arguments);
    va_end(arguments);
    json_array_append_new(examined.findings,
                          json_pack("{s:s, s:s, s:s, s:o?, s:s?}", "part", examined.part, "check",
                                    check, "verdict", verdicts[sound ? VERDICT_OK : otherwise],
                                    "found", text, "fix", sound ? NULL : fix));
}

static const char *text_of(const json_t *finding, const char *key)
{
    const char *text = json_string_value(json_object_get(finding, key));
    return text != NULL ? text : "";
}

int findings_count(const json_t *findings, enum verdict verdict)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count += strcmp(text_of(json_array_get(findings, i), "verdict"), verdicts[verdict]) == 0;
    return count;
}

void findings_print(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        terminal_line(stdout, "%-8s %s, %s: %s", text_of(finding, "verdict"),
                      text_of(finding, "part"), text_of(finding, "check"),
                      text_of(finding, "found"));
        if (text_of(finding, "fix")[0] != '\0')
            terminal_line(stdout, "%-8s %s", "", text_of(finding, "fix"));
    }
}
