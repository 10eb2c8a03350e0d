/* `feedctl import posts`. */
#include "base/mem.h"
#include "feedctl/cli/commands.h"
#include "feedctl/import/post_import.h"

static bool on_line(void *context, const struct line *line, struct error *error)
{
    struct post_import *posts = context;
    if (line_is_blank(line))
        return true;
    struct post_line post;
    struct error cause;
    if (!post_line_parse(&post, line, &cause))
        return importer_bad_line(posts->importer, line->number, &cause, error);
    posts->importer->lines++;
    bool added = post_import_add(posts, line, &post, error);
    post_line_fini(&post);
    return added;
}

static bool on_end(void *posts, struct error *error)
{
    return post_import_end_reading(posts, error);
}

static bool write_all(struct post_import *posts, struct error *error)
{
    if (!importer_read_time(posts->importer, error))
        return false;
    struct importer_outcome outcome = {0};
    importer_catch_signals();
    post_import_write(posts, &outcome.error);
    outcome.added = posts->counts[IMPORT_ADDED];
    return importer_finish(posts->importer, &outcome, error);
}

static void report(const struct post_import *posts)
{
    const struct importer_figure figures[] = {
        {"new", "new posts", posts->counts[IMPORT_ADDED]},
        {"known", "already known", posts->counts[IMPORT_KNOWN]},
        {"deleted", "deleted earlier, and left so", posts->counts[IMPORT_DELETED]},
        {"repeated", "repeated keys", posts->repeated_keys},
        {"future", "dated in the future, so placed at the time of import", posts->future},
        {"undated", "without a date, so placed at the time of import", posts->undated},
    };
    importer_report(posts->importer, figures, ARRAY_SIZE(figures));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct importer importer = {.ctl = ctl};
    struct post_import posts;
    post_import_init(&posts, &importer, post_line_parse);
    bool done =
        importer_read(&importer, (struct importer_reader){on_line, on_end, &posts}, error) &&
        write_all(&posts, error);
    if (done)
        report(&posts);
    post_import_fini(&posts);
    return done;
}

const struct command import_posts_command = {
    .name = "import posts",
    .operands = "FILE",
    .summary = "add the posts in a file of JSON Lines; - is standard input",
    .min_operands = 1,
    .max_operands = 1,
    .options = IMPORTER_OPTIONS,
    .query_timeout_ms = IMPORTER_QUERY_TIMEOUT_MS,
    .uses = "redis nats",
    .run = run,
};
