/* Pages of posts, of every kind of feed. */
#include <inttypes.h>

#include "base/join.h"
#include "feed/id.h"
#include "http/handlers.h"
#include "service/read/read_feed.h"
#include "store/data/posts.h"

static bool is_chosen(const struct page *page)
{
    return page->name != NULL && feed_kind_is_chosen(page->name->kind);
}

/* A cursor carries the order and what is left out, so they need not be repeated. */
static bool read_walk(const struct request *request, struct page *page, struct error *error)
{
    const char *cursor = target_value(&request->target, "cursor");
    page->ranked = cursor != NULL && target_value(&request->target, "since") == NULL &&
                   walk_from_ranked(&page->walk, &page->picked, cursor);
    return page->ranked || request_walk(request, &page->walk, error);
}

static bool read_order(const struct target *target, struct page *page, struct error *error)
{
    const char *order = target_value(target, "order");
    if (order == NULL)
        return true;
    bool top = strcmp(order, "top") == 0;
    if (!top && strcmp(order, "newest") != 0)
        return error_set(error, STATUS_INVALID, "order must be newest or top");
    if (top && is_chosen(page))
        return error_set(error, STATUS_INVALID, "order must be newest in this list");
    if (page->walk.begun && page->ranked != top)
        return error_set(error, STATUS_INVALID, "order is not that of the cursor's page");
    page->ranked = top;
    return true;
}

/* With `post`, the page has that post or nothing, and names the rule that decides. */
static bool read_explain(const struct request *request, struct page *page, struct error *error)
{
    const char *post = target_value(&request->target, "post");
    int64_t id;
    if (!request_flag(request, "explain", &page->explain, error))
        return false;
    if (page->explain && !request->credential.is_server_key)
        return error_set(error, STATUS_FORBIDDEN, "explain needs a server key");
    if (page->explain && page->ranked)
        return error_set(error, STATUS_INVALID, "explain cannot be combined with order=top");
    if (post == NULL)
        return true;
    if (!page->explain || !id_parse(post, strlen(post), &id))
        return error_set(error, STATUS_INVALID, "post must be a post id, and needs explain=true");
    page->explains_post = true;
    page->walk.window = (struct window){0};
    numbers_add(&page->picked, id);
    return true;
}

struct page_answer {
    struct page page;
    struct feed_name name;
};

static bool read_parameters(const struct request *request, struct page *page, struct error *error)
{
    return request_limit(request, &page->limit, error) &&
           (is_chosen(page) ? request_position(request, &page->position, error)
                            : read_walk(request, page, error)) &&
           read_order(&request->target, page, error) &&
           request_exclusions(request, &page->walk.exclude, error) &&
           request_flag(request, "repeats", &page->walk.keeps_repeats, error) &&
           request_with(request, &page->posts.with, error) && read_explain(request, page, error);
}

static void add_explanation(struct buf *out, const struct page *page)
{
    static const char *const origins[] = {
        [ORIGIN_TIMELINE] = "timeline",
        [ORIGIN_PULLED] = "pulled",
        [ORIGIN_INDEX] = "index",
    };
    const struct page_cost *cost = &page->cost;
    buf_add_string(out, ",\"explain\":{\"origins\":[");
    for (size_t i = 0; i < page->posts.count; i++)
        buf_printf(out, "%s\"%s\"", i > 0 ? "," : "", origins[page->origins[i]]);
    buf_printf(out,
               "],\"redis_round_trips\":%" PRId64 ",\"relation_loads\":%" PRId64
               ",\"index_reads\":%" PRId64 ",\"post_loads\":%" PRId64
               ",\"posts_examined\":%" PRId64,
               cost->redis_round_trips, cost->relation_loads, cost->index_reads, cost->post_loads,
               cost->posts_examined);
    struct verdict_text text = verdict_describe(page->decision.verdict);
    if (page->explains_post)
        buf_printf(out, ",\"rule\":\"%s\",\"reason\":\"%s\",\"on_original\":%s", text.name,
                   text.reason, page->decision.on_original ? "true" : "false");
    buf_add_string(out, "}");
}

static void add_next(struct buf *out, const struct page *page)
{
    if (is_chosen(page) ? page->position.since == 0
                        : page_ends_walk(page) && page->picked.count == 0) {
        buf_add_string(out, "null");
        return;
    }
    buf_add_string(out, "\"");
    if (is_chosen(page))
        buf_add_string(out, list_position_to_next(&page->position).text);
    else if (page->ranked)
        walk_to_ranked(&page->walk, &page->picked, out);
    else
        walk_to_next(&page->walk, out);
    buf_add_string(out, "\"");
}

static void render_page(struct buf *out, const struct page *page)
{
    buf_add_string(out, "{");
    visible_posts_render(&page->posts, out);
    buf_add_string(out, ",\"next\":");
    add_next(out, page);
    if (!is_chosen(page)) {
        buf_add_string(out, ",\"newer\":\"");
        buf_add_string(out, walk_to_newer(&page->walk).text);
        buf_add_string(out, "\"");
    }
    if (page->partial)
        buf_add_string(out, ",\"partial\":true");
    if (page->explain)
        add_explanation(out, page);
    buf_add_string(out, "}");
}

static void send_page(void *exchange, const struct error *error)
{
    struct page *page = exchange_state(exchange);
    struct buf body = {0};
    if (error == NULL)
        render_page(&body, page);
    page_fini(page);
    exchange_send_result(exchange, 200, &body, error);
}

bool get_page(struct request *request, struct error *error)
{
    enum feed_kind kind = (enum feed_kind)request->variant;
    struct page_answer *answer = exchange_new_state(request->exchange, sizeof *answer);
    struct page *page = &answer->page;
    page->name = kind != FEED_HOME ? &answer->name : NULL;
    page->requester = request_requester(request);
    if (!request_path_feed(request, kind, &answer->name, error) ||
        !read_parameters(request, page, error)) {
        page_fini(page);
        return false;
    }
    read_feed(request->service, &request->actor, page, send_page, request->exchange);
    return true;
}

struct console_page {
    struct page page;
    struct store *store;
    bool pulled[PAGE_LIMIT_MAX];
};

static void send_console_page(void *exchange, const struct error *error)
{
    struct console_page *answer = exchange_state(exchange);
    const struct visible_posts *posts = &answer->page.posts;
    struct buf body = {0};
    if (error == NULL) {
        buf_add_string(&body, "{\"page\":");
        render_page(&body, &answer->page);
        buf_add_string(&body, ",\"deliveries\":[");
        for (size_t i = 0; i < posts->count; i++)
            buf_printf(&body, "%s\"%s\"", i > 0 ? "," : "",
                       id_is_imported(posts->items[i].post->id) ? "imported"
                       : answer->pulled[i]                      ? "pulled"
                                                                : "pushed");
        buf_add_string(&body, "]}");
    }
    page_fini(&answer->page);
    exchange_send_result(exchange, 200, &body, error);
}

static void load_deliveries(void *exchange, const struct error *error)
{
    struct console_page *answer = exchange_state(exchange);
    const struct visible_posts *posts = &answer->page.posts;
    struct join *join = join_new(send_console_page, exchange);
    join_add(join);
    for (size_t i = 0; error == NULL && i < posts->count; i++)
        posts_load_pulled(answer->store, posts->items[i].post->author, posts->items[i].post->id,
                          &answer->pulled[i], join_done, join_add(join));
    join_done(join, error);
}

bool get_console_feed(struct request *request, struct error *error)
{
    struct console_page *answer = exchange_new_state(request->exchange, sizeof *answer);
    answer->store = request->service->store;
    answer->page.walk = walk_from_top();
    answer->page.requester = request_requester(request);
    if (!request_limit(request, &answer->page.limit, error))
        return false;
    read_feed(request->service, &request->actor, &answer->page, load_deliveries, request->exchange);
    return true;
}
