#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "cache/timeline_keys.h"
#include "feedctl/check/inspection.h"
#include "feedctl/cli/commands.h"
#include "feedctl/files/verify_files.h"
#include "store/admin/reference_feed.h"

enum {
    DEFAULT_SAMPLE = 1000,
    DEFAULT_DEPTH = 1000,
    IDS_SHOWN = 5, /* of each kind of fault, in text */
    QUERY_TIMEOUT_MS = 60000,
};

static const struct quantity_range count_range = {QUANTITY_COUNT, 1, 1000000000};

static const char *const fault_names[FAULT_KINDS] = {
    [FAULT_MISSING] = "missing",
    [FAULT_EXTRA] = "extra",
    [FAULT_MISPLACED] = "misplaced",
};

static bool choose_named(struct ctl *ctl, struct inspection *inspection, struct error *error)
{
    inspection->count = (size_t)ctl->line.operand_count;
    inspection->feeds = mem_new_array(inspection->count, sizeof *inspection->feeds);
    for (size_t i = 0; i < inspection->count; i++) {
        const char *name = ctl->line.operands[i];
        if (!user_init(&inspection->feeds[i].user, ctl->ops.cluster.hash_key, "a user id", name,
                       strlen(name), error))
            return false;
    }
    return true;
}

/* Redis scans in the order of a hash, so the first users are as good a sample as any. */
static bool scan_users(struct ctl *ctl, size_t sample, struct numbers *users, struct error *error)
{
    struct timeline_scan scan = {0};
    bool read = true;
    while (read && !scan.ended && users->count < sample) {
        struct call call = {0};
        timelines_scan(ops_timelines(&ctl->ops), &scan, call_done, &call);
        read = call_wait(ctl->ops.loop, &call, error);
        for (size_t i = 0; i < scan.users.count && users->count < sample; i++)
            numbers_add(users, scan.users.items[i]);
    }
    numbers_fini(&scan.users);
    numbers_sort(users);
    return read;
}

/* A reader who was never stored has no name to ask by, and nothing in their feed. */
static bool choose_sample(struct ctl *ctl, struct inspection *inspection, struct error *error)
{
    int64_t sample = DEFAULT_SAMPLE;
    struct numbers users = {0};
    bool read = command_line_quantity(&ctl->line, "sample", count_range, &sample, error) &&
                scan_users(ctl, (size_t)sample, &users, error);
    inspection->feeds = mem_new_array(users.count, sizeof *inspection->feeds);
    for (size_t i = 0; read && i < users.count; i++) {
        struct user *user = &inspection->feeds[inspection->count].user;
        user->number = users.items[i];
        read = reference_read_name(ctl->ops.store, user, error);
        inspection->count += user->name[0] != '\0';
    }
    numbers_fini(&users);
    return read;
}

static size_t count_with(const struct inspection *inspection, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < inspection->count; i++)
        count += inspection->feeds[i].verdict == verdict;
    return count;
}

static bool repair(struct ctl *ctl, struct inspection *inspection, struct error *error)
{
    if (count_with(inspection, VERDICT_DIFFERENT) == 0)
        return true;
    for (size_t i = 0; i < inspection->count; i++) {
        struct checked_feed *feed = &inspection->feeds[i];
        if (feed->verdict != VERDICT_DIFFERENT)
            continue;
        struct call call = {0};
        timelines_drop(ops_timelines(&ctl->ops), feed->user.number, call_done, &call);
        if (!call_wait(ctl->ops.loop, &call, error))
            return false;
        feed->repaired = true;
        feed->verdict = VERDICT_OPEN;
    }
    return inspection_run(ctl, inspection, error);
}

/* NULL for a feed about which there is nothing to say. */
static const char *outcome_of(const struct checked_feed *feed)
{
    if (feed->verdict == VERDICT_CHANGING)
        return "changing";
    if (feed->verdict == VERDICT_DIFFERENT)
        return "different";
    return feed->repaired ? "repaired" : NULL;
}

static json_t *feed_to_json(const struct checked_feed *feed)
{
    json_t *object = json_pack("{s:s, s:s}", "user", feed->user.name, "outcome", outcome_of(feed));
    for (int fault = 0; fault < FAULT_KINDS; fault++) {
        const struct numbers *posts = &feed->difference.posts[fault];
        json_t *ids = json_array();
        for (size_t i = posts->count; i-- > 0;)
            json_array_append_new(ids, json_sprintf("%" PRId64, posts->items[i]));
        json_object_set_new(object, fault_names[fault], ids);
    }
    return object;
}

static void print_json(const struct inspection *inspection)
{
    json_t *feeds = json_array();
    for (size_t i = 0; i < inspection->count; i++)
        if (outcome_of(&inspection->feeds[i]) != NULL)
            json_array_append_new(feeds, feed_to_json(&inspection->feeds[i]));
    terminal_json(json_pack("{s:I, s:I, s:I, s:I, s:o}", "checked", (json_int_t)inspection->count,
                            "exact", (json_int_t)count_with(inspection, VERDICT_EXACT), "different",
                            (json_int_t)count_with(inspection, VERDICT_DIFFERENT), "changing",
                            (json_int_t)count_with(inspection, VERDICT_CHANGING), "feeds", feeds));
}

static void print_fault(const char *name, const struct numbers *posts)
{
    struct buf ids = {0};
    for (size_t i = 1; i <= MIN(posts->count, IDS_SHOWN); i++)
        buf_printf(&ids, " %" PRId64, posts->items[posts->count - i]);
    if (posts->count > 0)
        terminal_line(stdout, "  %zu %s:%s%s", posts->count, name, ids.data,
                      posts->count > IDS_SHOWN ? " ..." : "");
    buf_fini(&ids);
}

static void print_text(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->count; i++) {
        const struct checked_feed *feed = &inspection->feeds[i];
        if (outcome_of(feed) != NULL)
            terminal_line(stdout, "%s: %s", feed->user.name, outcome_of(feed));
        for (int fault = 0; fault < FAULT_KINDS; fault++)
            print_fault(fault_names[fault], &feed->difference.posts[fault]);
    }
    terminal_line(
        stdout, "checked %zu feeds: %zu exact, %zu different, %zu changing too fast to tell",
        inspection->count, count_with(inspection, VERDICT_EXACT),
        count_with(inspection, VERDICT_DIFFERENT), count_with(inspection, VERDICT_CHANGING));
}

static bool verify(struct ctl *ctl, struct inspection *inspection, struct error *error)
{
    bool repairs = command_line_option(&ctl->line, "repair") != NULL;
    bool named = ctl->line.operand_count > 0;
    if (!named && command_line_option(&ctl->line, "feed") != NULL)
        return error_set(error, STATUS_INVALID, "--feed needs the users who read it");
    if (!feed_option_read(ctl, &inspection->feed, error) ||
        !command_line_quantity(&ctl->line, "depth", count_range, &inspection->depth, error) ||
        !(named ? choose_named : choose_sample)(ctl, inspection, error) ||
        !inspection_run(ctl, inspection, error) || (repairs && !repair(ctl, inspection, error)))
        return false;

    if (ctl->line.json)
        print_json(inspection);
    else
        print_text(inspection);
    if (count_with(inspection, VERDICT_DIFFERENT) == 0)
        return true;
    return error_set(error, STATUS_CONFLICT, "some feeds differ from PostgreSQL%s",
                     repairs ? ", even with a new timeline"
                             : "; --repair rebuilds their timelines");
}

static bool run(struct ctl *ctl, struct error *error)
{
    if (command_line_option(&ctl->line, "files") != NULL)
        return verify_files(ctl, error);
    struct inspection inspection = {.api = api_new(&ctl->settings, error), .depth = DEFAULT_DEPTH};
    if (inspection.api == NULL)
        return false;
    bool exact = verify(ctl, &inspection, error);
    for (size_t i = 0; i < inspection.count; i++)
        difference_fini(&inspection.feeds[i].difference);
    free(inspection.feeds);
    api_free(inspection.api);
    return exact;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "[USER...]",
    .summary = "compare served feeds with what PostgreSQL implies",
    .max_operands = COMMAND_ANY_NUMBER,
    .options = {{"sample", "N",
                 "without USER, check N users who have a timeline; 1000 unless given"},
                {"depth", "N", "check the newest N posts of each feed; 1000 unless given"},
                {"repair", NULL, "delete the timeline of a feed that differs, and check again"},
                {"files", NULL,
                 "check the store of files instead; --repair removes what nobody has"},
                FEED_OPTION},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .follows_moves = true,
    .uses = "files redis nats auth.server_keys api.timeout api.tls_certificate",
    .run = run,
};
