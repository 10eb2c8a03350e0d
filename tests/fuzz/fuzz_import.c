/* A file read as an edge list, as posts and as records. The API shares the rules for a post's
 * content. */
#include "feed/id.h"
#include "feedctl/import/edges.h"
#include "feedctl/import/record_line.h"
#include "feedctl/import/source.h"
#include "fuzz.h"

static void assert_user(const char *name)
{
    assert(name_check("user", name, strlen(name), USER_NAME_MAX, &(struct error){0}));
}

static bool on_follow(void *context, const char *follower, const char *followee,
                      struct error *error)
{
    (void)context, (void)error;
    assert_user(follower);
    assert_user(followee);
    return true;
}

static bool on_bad_line(void *context, int64_t line, const struct error *cause, struct error *error)
{
    (void)context, (void)error;
    assert(line > 0);
    assert_refusal(cause);
    return true;
}

static void on_note(void *context, int64_t line, const char *text)
{
    (void)context;
    assert(line > 0);
    assert_plain_text(text, strlen(text));
}

static void read_post(const struct line *line)
{
    struct post_line post;
    struct error error;
    if (!post_line_parse(&post, line, &error)) {
        assert_refusal(&error);
        return;
    }
    assert_user(post.author);
    assert(post.created_ms == 0 || post.created_ms >= ID_EPOCH_MS);
    content_fingerprint(&post.content);
    free(post_line_stand_in_key(&post, 0));
    post_line_fini(&post);
}

static void read_record(const struct line *line)
{
    struct record_line record;
    struct error error;
    if (!record_line_parse(&record, line, &error)) {
        assert_refusal(&error);
        return;
    }
    if (record.type == RECORD_POST)
        free(post_line_stand_in_key(&record.post, 0));
    else
        assert_user(record.type == RECORD_DELETED_KEY ? record.target_post.author : record.user);
    record_line_fini(&record);
}

static void read_file(const char *path, const char *encoding)
{
    struct error failure = {0};
    struct error error;
    struct source *source = mem_check(source_open(path, encoding, &failure));
    struct edges *edges = edges_new((struct edge_sink){on_follow, on_bad_line, on_note, NULL});
    bool going = true;
    struct line line;
    for (int64_t number = 1; source_next(source, &line, &failure); number++) {
        assert(line.number == number);
        /* An exact copy, so that reading past the line's end shows. */
        char *text = memcpy(mem_new(line.size), line.text, line.size);
        line.text = text;
        going = going && edges_add(edges, &line, &error);
        read_post(&line);
        read_record(&line);
        free(text);
    }
    if (failure.status != STATUS_OK)
        assert_refusal(&failure);
    if (!going || !edges_end(edges, &error))
        assert_refusal(&error);
    edges_free(edges);
    source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_file(fuzz_file(data, size), size > 0 && data[0] == 0xff ? "UTF-16" : NULL);
    return 0;
}
