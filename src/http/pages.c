/* Pages of posts: the home feed, and one author's. */
#include <inttypes.h>

#include "http/handlers.h"
#include "service/read_feed.h"
#include "service/read_user.h"

enum {
    FRAME_SIZE = 160
}; /* a page's JSON apart from its posts, at most */

static bool read_walk(const struct target *target, struct walk *walk, struct error *error)
{
    const char *cursor = target_value(target, "cursor");
    const char *since = target_value(target, "since");
    *walk = walk_from_top();
    if (cursor != NULL && since != NULL)
        return error_set(error, STATUS_INVALID,
                         "cursor and since cannot be combined; pass cursor alone");
    if (cursor != NULL && !walk_from_next(walk, cursor))
        return error_set(error, STATUS_INVALID, "cursor is not the \"next\" of a page of posts");
    if (since != NULL && !walk_from_newer(walk, since))
        return error_set(error, STATUS_INVALID, "since is not the \"newer\" of a page");
    return true;
}

static bool read_explain(const struct request *request, bool *explain, struct error *error)
{
    const char *value = target_value(&request->target, "explain");
    *explain = value != NULL && strcmp(value, "true") == 0;
    if (value != NULL && !*explain && strcmp(value, "false") != 0)
        return error_set(error, STATUS_INVALID, "explain must be true or false");
    if (*explain && !request->credential.is_server_key)
        return error_set(error, STATUS_FORBIDDEN, "explain needs a server key");
    return true;
}

static struct page *new_page(struct request *request, struct error *error)
{
    struct page *page = exchange_new_state(request->exchange, sizeof *page);
    bool valid = request_limit(request, &page->limit, error) &&
                 read_walk(&request->target, &page->walk, error) &&
                 read_explain(request, &page->explain, error);
    return valid ? page : NULL;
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
    for (size_t i = 0; i < page->count; i++)
        buf_printf(out, "%s\"%s\"", i > 0 ? "," : "", origins[page->origins[i]]);
    buf_printf(out,
               "],\"redis_round_trips\":%" PRId64 ",\"relation_loads\":%" PRId64
               ",\"index_reads\":%" PRId64 ",\"post_loads\":%" PRId64 ",\"posts_examined\":%" PRId64
               "}",
               cost->redis_round_trips, cost->relation_loads, cost->index_reads, cost->post_loads,
               cost->posts_examined);
}

static void add_cursor(struct buf *out, struct cursor_text cursor)
{
    buf_add_string(out, "\"");
    buf_add_string(out, cursor.text);
    buf_add_string(out, "\"");
}

static void render_page(struct buf *out, const struct page *page)
{
    size_t size = FRAME_SIZE;
    for (size_t i = 0; i < page->count; i++)
        size += page->posts[i]->size + 1;
    buf_reserve(out, size);

    buf_add_string(out, "{\"posts\":");
    rendered_posts_join(out, page->posts, page->count);
    buf_add_string(out, ",\"next\":");
    if (window_is_empty(&page->walk.window))
        buf_add_string(out, "null");
    else
        add_cursor(out, walk_to_next(&page->walk));
    buf_add_string(out, ",\"newer\":");
    add_cursor(out, walk_to_newer(&page->walk));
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
    if (error != NULL)
        exchange_fail(exchange, error);
    else
        exchange_send(exchange, 200, CONTENT_TYPE_JSON, &body);
}

bool get_feed(struct request *request, struct error *error)
{
    struct page *page = new_page(request, error);
    if (page == NULL)
        return false;
    read_feed(request->service, &request->actor.user, page, send_page, request->exchange);
    return true;
}

bool get_user_posts(struct request *request, struct error *error)
{
    struct user author;
    struct page *page = new_page(request, error);
    if (page == NULL || !request_path_user(request, &author, error))
        return false;
    read_user_posts(request->service, &request->actor, &author, page, send_page, request->exchange);
    return true;
}
