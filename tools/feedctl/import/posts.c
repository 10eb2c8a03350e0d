/*
 * `feedctl import posts`. Reading spools the good lines and sorts their digests, which shows the
 * lines that repeat another. The posts are then written in the order of the file, a batch at a
 * time: the keys first, since they decide each post's id for good, and then the bodies.
 */
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "commands.h"
#include "importer.h"
#include "post_line.h"
#include "sorter.h"
#include "store/import.h"

enum {
    BATCH_POSTS = 1000,
    BATCH_BYTES = 2 << 20,
};

/* These two are sorted, so their numbers are big-endian. */
struct packed_digest {
    uint8_t digest[POST_DIGEST_SIZE];
    char line[8];
};

struct packed_repeat {
    char line[8];
    char first_line[8]; /* with the same digest */
    char earlier[8];    /* how many lines before this one have it */
};

struct posts {
    struct importer importer;
    struct spool lines; /* each after its number */
    struct buf record;
    struct sorter *digests;
    struct sorter *repeats;
    int64_t import_ms; /* where posts stand that have no date, or a later one */

    struct import_posts batch;
    int64_t taken; /* lines */
    int64_t counts[IMPORT_COLLIDES];
    int64_t repeated_keys;
    int64_t future;
    int64_t undated;
};

/* Reading. ------------------------------------------------------------------------------------- */

static bool on_line(void *context, const struct line *line, struct error *error)
{
    struct posts *posts = context;
    if (line_indent(line) == line->size && line->size <= LINE_SIZE_MAX)
        return true;
    struct post_line post;
    struct error cause;
    if (!post_line_parse(&post, line, &cause))
        return importer_bad_line(&posts->importer, line->number, &cause, error);
    struct packed_digest packed;
    post_line_digest(&post, packed.digest);
    be64_store(packed.line, line->number);
    post_line_fini(&post);

    posts->importer.lines++;
    posts->record.size = 0;
    buf_add_be64(&posts->record, line->number);
    buf_add(&posts->record, line->text, line->size);
    return spool_add(&posts->lines, posts->record.data, posts->record.size, error) &&
           sorter_add(posts->digests, &packed, sizeof packed, error);
}

static bool find_repeats(struct posts *posts, struct error *error)
{
    struct packed_digest first;
    int64_t earlier = -1;
    for (const struct record *record; (record = sorter_current(posts->digests)) != NULL;) {
        const struct packed_digest *packed = (const struct packed_digest *)record->data;
        if (earlier < 0 || memcmp(packed->digest, first.digest, POST_DIGEST_SIZE) != 0) {
            first = *packed;
            earlier = 0;
        } else {
            struct packed_repeat repeat;
            memcpy(repeat.line, packed->line, sizeof repeat.line);
            memcpy(repeat.first_line, first.line, sizeof repeat.first_line);
            be64_store(repeat.earlier, ++earlier);
            if (!sorter_add(posts->repeats, &repeat, sizeof repeat, error))
                return false;
        }
        if (!sorter_advance(posts->digests, error))
            return false;
    }
    return true;
}

static bool on_end(void *context, struct error *error)
{
    struct posts *posts = context;
    return spool_flush(&posts->lines, error) && sorter_rewind(posts->digests, error) &&
           find_repeats(posts, error) && sorter_rewind(posts->repeats, error);
}

/* Filling a batch. ----------------------------------------------------------------------------- */

struct repeat {
    int64_t first_line;
    int64_t earlier; /* 0 for a line that repeats none */
};

static bool take_repeat(struct posts *posts, int64_t line, struct repeat *repeat,
                        struct error *error)
{
    *repeat = (struct repeat){0};
    const struct record *record = sorter_current(posts->repeats);
    if (record == NULL)
        return true;
    const struct packed_repeat *packed = (const struct packed_repeat *)record->data;
    if (be64_load(packed->line) != line)
        return true;
    *repeat = (struct repeat){be64_load(packed->first_line), be64_load(packed->earlier)};
    return sorter_advance(posts->repeats, error);
}

/* Takes over the content of `parsed`. */
static void add_to_batch(struct posts *posts, const struct post_line *parsed, int64_t earlier)
{
    bool undated = parsed->created_ms == 0;
    bool future = parsed->created_ms > posts->import_ms;
    posts->undated += undated;
    posts->future += future;

    const uint8_t *hash_key = posts->importer.ctl->cluster.hash_key;
    struct import_post *post = &posts->batch.items[posts->batch.count++];
    *post = (struct import_post){
        .author.number = user_number(hash_key, parsed->author, strlen(parsed->author)),
        .content = parsed->content,
        .key = parsed->content.key != NULL ? mem_copy_string(parsed->content.key)
                                           : post_line_stand_in_key(parsed, earlier),
        .created_ms = parsed->created_ms,
        .placed_ms = undated || future ? posts->import_ms : parsed->created_ms,
    };
    memcpy(post->author.name, parsed->author, sizeof post->author.name);
}

static bool take_line(struct posts *posts, struct record record, struct error *error)
{
    struct line line = {be64_load(record.data), record.data + sizeof(int64_t),
                        record.size - sizeof(int64_t)};
    struct repeat repeat;
    struct post_line parsed;
    if (!take_repeat(posts, line.number, &repeat, error) || !post_line_parse(&parsed, &line, error))
        return false;
    posts->taken++;
    if (repeat.earlier == 0 || parsed.content.key == NULL) {
        add_to_batch(posts, &parsed, repeat.earlier);
        return true;
    }
    posts->repeated_keys++;
    terminal_line(stderr, "line %jd: skipped: line %jd has the same author and key",
                  (intmax_t)line.number, (intmax_t)repeat.first_line);
    post_line_fini(&parsed);
    return true;
}

static bool fill_batch(struct posts *posts, struct spool_reader *reader, struct error *error)
{
    size_t size = 0;
    while (posts->taken < posts->importer.lines && posts->batch.count < BATCH_POSTS &&
           size < BATCH_BYTES) {
        struct record record;
        if (!spool_read(reader, &record, error) || !take_line(posts, record, error))
            return false;
        size += record.size;
    }
    return true;
}

static void empty_batch(struct posts *posts)
{
    while (posts->batch.count > 0) {
        struct import_post *post = &posts->batch.items[--posts->batch.count];
        content_fini(&post->content);
        free(post->key);
    }
}

/* Writing. ------------------------------------------------------------------------------------- */

static bool run_step(struct posts *posts, import_step_fn *step, struct error *error)
{
    struct ctl *ctl = posts->importer.ctl;
    struct ctl_call call = {0};
    struct join join;
    join_init(&join, ctl_on_done, &call);
    for (int node = 0; node < store_server_count(ctl->store); node++)
        step(ctl->store, node, &posts->batch, join_done, join_add(&join));
    if (!ctl_wait(ctl, &call, error))
        return false;
    for (size_t i = 0; i < posts->batch.count; i++) {
        if (posts->batch.items[i].state == IMPORT_COLLIDES) {
            user_collision(error, posts->batch.items[i].author.name);
            return false;
        }
    }
    return true;
}

static bool take_ids(struct posts *posts, struct error *error)
{
    struct ctl_call call = {0};
    import_take_ids(posts->importer.ctl->store, STORE_HOME, &posts->batch, ctl_on_done, &call);
    return ctl_wait(posts->importer.ctl, &call, error);
}

static bool write_batch(struct posts *posts, struct error *error)
{
    if (!run_step(posts, import_find_keys, error) || !take_ids(posts, error) ||
        !run_step(posts, import_add_keys, error) || !run_step(posts, import_add_bodies, error))
        return false;
    for (size_t i = 0; i < posts->batch.count; i++)
        posts->counts[posts->batch.items[i].state]++;
    terminal_progress("writing %jd posts: %jd%%", (intmax_t)posts->importer.lines,
                      (intmax_t)(100 * posts->taken / posts->importer.lines));
    return true;
}

static bool write_all(struct posts *posts, struct error *error)
{
    if (!import_read_time(posts->importer.ctl->store, &posts->import_ms, error))
        return false;
    posts->import_ms--; /* so that whatever is posted from now on is newer */

    struct importer_outcome outcome = {0};
    struct spool_reader reader = spool_reader(&posts->lines, 0, posts->lines.size);
    importer_catch_signals();
    for (bool going = true; going && posts->taken < posts->importer.lines; empty_batch(posts))
        going = importer_check_signals(&outcome.error) &&
                fill_batch(posts, &reader, &outcome.error) && write_batch(posts, &outcome.error);
    spool_reader_fini(&reader);
    outcome.added = posts->counts[IMPORT_ADDED];
    return importer_finish(&posts->importer, &outcome, error);
}

static void report(const struct posts *posts)
{
    const struct importer_figure figures[] = {
        {"new", "new posts", posts->counts[IMPORT_ADDED]},
        {"known", "already known", posts->counts[IMPORT_KNOWN]},
        {"deleted", "deleted earlier, and left so", posts->counts[IMPORT_DELETED]},
        {"repeated", "repeated keys", posts->repeated_keys},
        {"future", "dated in the future, so placed at the time of import", posts->future},
        {"undated", "without a date, so placed at the time of import", posts->undated},
    };
    importer_report(&posts->importer, figures, ARRAY_SIZE(figures));
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct posts posts = {
        .importer.ctl = ctl,
        .digests = sorter_new(IMPORTER_SORT_MEMORY),
        .repeats = sorter_new(IMPORTER_SORT_MEMORY),
        .batch.items = mem_new_array(BATCH_POSTS, sizeof *posts.batch.items),
    };
    bool done =
        importer_read(&posts.importer, (struct importer_reader){on_line, on_end, &posts}, error) &&
        write_all(&posts, error);
    if (done)
        report(&posts);
    free(posts.batch.items);
    sorter_free(posts.repeats);
    sorter_free(posts.digests);
    buf_fini(&posts.record);
    spool_fini(&posts.lines);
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
    .run = run,
};
