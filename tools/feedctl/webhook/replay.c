#include <string.h>

#include "base/timestamp.h"
#include "events/webhook_store.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"

static bool read_time(const char *text, int64_t now_ms, int64_t *from_ms, struct error *error)
{
    *from_ms = now_ms;
    if (text == NULL || (strcmp(text, "now") != 0 && !timestamp_parse(text, from_ms)))
        return error_set(error, STATUS_INVALID,
                         "--from must be now, or a time such as 2026-01-02T03:04:05Z");
    return *from_ms <= now_ms || error_set(error, STATUS_INVALID, "--from is in the future");
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    struct webhook_status status;
    int64_t from_ms;
    if (!WAIT_FOR(ops->loop, error, webhook_read_status, ops->store, &status) ||
        !read_time(command_line_option(&ctl->line, "from"), status.now_ms, &from_ms, error) ||
        !WAIT_FOR(ops->loop, error, webhook_replay, ops->store, from_ms))
        return false;

    struct timestamp from = timestamp_format(from_ms);
    struct timestamp removed = timestamp_format(id_time_ms(status.floor));
    bool is_whole = status.floor == 0 || from_ms > id_time_ms(status.floor);
    if (ctl->line.json) {
        terminal_json(json_pack("{s:s, s:s?}", "from", from.text, "removed_until",
                                is_whole ? NULL : removed.text));
        return true;
    }
    terminal_line(stdout, "the webhook goes on from %s", from.text);
    if (!is_whole)
        terminal_line(stdout, "events up to %s have been removed, and are not sent", removed.text);
    return true;
}

const struct command webhook_replay_command = {
    .name = "webhook replay",
    .summary = "send the events from a time on again",
    .options = {{"from", "TIME", "in RFC 3339; now passes over all events that wait"}},
    .uses = "",
    .follows_moves = true,
    .run = run,
};
