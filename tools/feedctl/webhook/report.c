#include "feedctl/webhook/report.h"

#include "events/webhook_store.h"

json_t *webhook_report_read(struct ctl *ctl)
{
    struct webhook_status status;
    struct error error;
    bool is_known = ctl->settings.webhook.url != NULL &&
                    WAIT_FOR(ctl->ops.loop, &error, webhook_read_status, ctl->ops.store, &status);
    return is_known ? webhook_status_to_json(&status) : NULL;
}

void webhook_report_print(const json_t *report)
{
    json_int_t lag_ms = json_integer_value(json_object_get(report, "lag_ms"));
    json_int_t failures = json_integer_value(json_object_get(report, "failures"));
    if (report == NULL)
        return;
    if (lag_ms == 0)
        terminal_line(stdout, "webhook: up to date");
    else
        terminal_line(stdout, "webhook: %.1f s behind", (double)lag_ms / 1000);
    if (failures > 0)
        terminal_line(stdout, "  failures in a row: %" JSON_INTEGER_FORMAT "; the last: %s",
                      failures, json_string_value(json_object_get(report, "last_error")));
}
