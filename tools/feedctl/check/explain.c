#include "base/clock.h"
#include "base/mem.h"
#include "feed/id.h"
#include "feed/merge.h"
#include "feedctl/check/explain_post.h"
#include "feedctl/check/feed_option.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/cli/member.h"
#include "store/cluster/process_list.h"
#include "store/data/posts.h"

static const struct quantity_range limit_range = {QUANTITY_COUNT, 1, PAGE_LIMIT_MAX};

/* The members of a page's "explain", and its origins, with what each means. */
static const char *const costs[][2] = {
    {"redis_round_trips", "Redis round trips"},
    {"relation_loads", "loads of the reader's relations"},
    {"index_reads", "reads of the author index"},
    {"post_loads", "loads of posts"},
    {"posts_examined", "posts examined"},
};

static const char *const origins[][2] = {
    {"timeline", "pushed to the reader's timeline in Redis, or put there by its build"},
    {"pulled", "merged from the process's recent posts of pulled authors"},
    {"index", "read from the author index in PostgreSQL"},
};

static json_t *make_report(const struct page_request *request, const json_t *page,
                           int64_t elapsed_us)
{
    json_t *explanation = json_object_get(page, "explain");
    json_t *posts = json_array();
    size_t i;
    const json_t *post;
    json_array_foreach (json_object_get(page, "posts"), i, post) {
        json_t *origin = json_array_get(json_object_get(explanation, "origins"), i);
        json_array_append_new(posts,
                              json_pack("{s:s, s:s, s:s, s:O?}", "id", member_text(post, "id"),
                                        "author", member_text(post, "author"), "created_at",
                                        member_text(post, "created_at"), "origin", origin));
    }
    json_t *cost = json_pack("{s:f}", "elapsed_ms", (double)elapsed_us / 1000);
    for (i = 0; i < ARRAY_SIZE(costs); i++)
        json_object_set(cost, costs[i][0], json_object_get(explanation, costs[i][0]));
    return json_pack("{s:s, s:s, s:b, s:o, s:o}", "user", request->user, "url", request->url,
                     "partial", member_is_true(page, "partial"), "posts", posts, "cost", cost);
}

static json_t *explain_page(struct api *api, struct page_request request, struct error *error)
{
    int64_t started_us = clock_steady_us();
    json_t *page = api_read_page(api, &request, error);
    json_t *report =
        page != NULL ? make_report(&request, page, clock_steady_us() - started_us) : NULL;
    json_decref(page);
    return report;
}

/* A process that has just died is still listed, so each is tried in turn. */
static json_t *ask(struct api *api, const struct process_list *live, struct page_request request,
                   struct error *error)
{
    error_format(error, STATUS_UNAVAILABLE, "no API process is running");
    for (size_t i = 0; i < live->count; i++) {
        request.url = live->processes[i].url;
        json_t *report =
            request.url == NULL
                ? NULL
                : (request.post != 0 ? explain_post : explain_page)(api, request, error);
        if (report != NULL)
            return report;
    }
    return NULL;
}

static size_t count_from(const json_t *posts, const char *origin)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(posts); i++)
        count += strcmp(member_text(json_array_get(posts, i), "origin"), origin) == 0;
    return count;
}

static void print_text(const json_t *report)
{
    terminal_line(stdout, "the first page of %s, from %s%s:", member_text(report, "user"),
                  member_text(report, "url"), member_is_true(report, "partial") ? ", partial" : "");
    const json_t *posts = json_object_get(report, "posts");
    size_t i;
    const json_t *post;
    json_array_foreach (posts, i, post)
        terminal_line(stdout, "  %19s  %s  %-8s  %s", member_text(post, "id"),
                      member_text(post, "created_at"), member_text(post, "origin"),
                      member_text(post, "author"));

    terminal_line(stdout, "origins:");
    for (i = 0; i < ARRAY_SIZE(origins); i++)
        terminal_line(stdout, "  %3zu %s: %s", count_from(posts, origins[i][0]), origins[i][0],
                      origins[i][1]);

    const json_t *cost = json_object_get(report, "cost");
    terminal_line(stdout, "cost: %.1f ms, with connecting",
                  json_real_value(json_object_get(cost, "elapsed_ms")));
    for (i = 0; i < ARRAY_SIZE(costs); i++)
        terminal_line(stdout, "  %3lld %s", member_number(cost, costs[i][0]), costs[i][1]);
}

static json_t *fetch_report(struct ctl *ctl, struct page_request request, struct error *error)
{
    struct api *api = api_new(&ctl->settings, error);
    if (api == NULL)
        return NULL;
    struct process_list live;
    json_t *report = WAIT_FOR(ctl->ops.loop, error, process_list_read, ctl->ops.store, &live)
                         ? ask(api, &live, request, error)
                         : NULL;
    process_list_fini(&live);
    api_free(api);
    return report;
}

/* A post is named by its id, or as AUTHOR/KEY. Neither of those two can hold a slash. */
static bool find_post(struct ctl *ctl, int64_t *id, struct error *error)
{
    const char *name = command_line_option(&ctl->line, "post");
    if (name == NULL)
        return true;
    const char *slash = strchr(name, '/');
    if (slash == NULL)
        return (id_parse(name, strlen(name), id) && *id > 0) ||
               error_set(error, STATUS_INVALID, "--post must be a post's id, or AUTHOR/KEY");
    struct user author;
    return user_init(&author, ctl->ops.cluster.hash_key, "the author", name, (size_t)(slash - name),
                     error) &&
           name_check("the key", slash + 1, strlen(slash + 1), POST_KEY_MAX, error) &&
           WAIT_FOR(ctl->ops.loop, error, posts_find_key, ctl->ops.store, author.number, slash + 1,
                    id) &&
           (*id != 0 ||
            error_set(error, STATUS_NOT_FOUND, "that key names no post, or a deleted one"));
}

static bool run(struct ctl *ctl, struct error *error)
{
    const char *user = ctl->line.operands[0];
    struct feed_option feed;
    struct page_request request = {
        .user = user, .feed = &feed, .limit = PAGE_LIMIT_DEFAULT, .explain = true};
    if (!name_check("the user id", user, strlen(user), USER_NAME_MAX, error) ||
        !command_line_quantity(&ctl->line, "limit", limit_range, &request.limit, error) ||
        !feed_option_read(ctl, &feed, error) || !find_post(ctl, &request.post, error))
        return false;
    json_t *report = fetch_report(ctl, request, error);
    if (report == NULL)
        return false;
    if (ctl->line.json)
        terminal_json(json_incref(report));
    else if (request.post != 0)
        explain_post_print(report, feed.kind == FEED_HOME);
    else
        print_text(report);
    json_decref(report);
    return true;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "USER",
    .summary = "show a first page's sources and cost, or why one post is in it or not",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{"limit", "N", "posts on the page; 20 unless given"},
                {"post", "ID", "name the rule that shows or hides this post; or AUTHOR/KEY"},
                FEED_OPTION},
    .follows_moves = true,
    .uses = "auth.server_keys api.timeout api.tls_certificate",
    .run = run,
};
