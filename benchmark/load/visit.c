#include "visit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_POSTS_MAX = 100
};

/*
 * Pages are searched and not parsed, which would cost more than serving them. JSON escapes the
 * quotes within a text, so these can match nothing else.
 */
static const char POST_START[] = "{\"id\":\"";
static const char CURSOR_START[] = "\"next\":\"";

/* Copies the id of any one post of the page. False if there is none. */
static bool pick_post(const char *page, struct visitors *visitors, char id[POST_ID_SIZE])
{
    const char *ids[PAGE_POSTS_MAX];
    size_t count = 0;
    for (const char *at = page; count < PAGE_POSTS_MAX && (at = strstr(at + 1, POST_START));) {
        if (at[-1] != ':') /* as it is before an embedded original */
            ids[count++] = at + strlen(POST_START);
    }
    if (count == 0)
        return false;
    const char *picked = ids[(size_t)(erand48(visitors->random) * (double)count)];
    snprintf(id, POST_ID_SIZE, "%.*s", (int)strcspn(picked, "\""), picked);
    return true;
}

/* At the end of the feed, that is the first page again. */
static void find_next_page(struct visit *visit, const char *first_page, const char *page)
{
    visit->next_page.size = 0;
    buf_add_string(&visit->next_page, first_page);
    const char *cursor = strstr(page, CURSOR_START);
    if (cursor != NULL) {
        cursor += strlen(CURSOR_START);
        buf_add_string(&visit->next_page, strchr(first_page, '?') ? "&cursor=" : "?cursor=");
        buf_add(&visit->next_page, cursor, strcspn(cursor, "\""));
    }
}

static void react_to_page(struct visit *visit, struct visitors *visitors, const char *page)
{
    const struct habits *habits = &visitors->habits;
    visit->likes =
        erand48(visitors->random) < habits->like && pick_post(page, visitors, visit->liked);

    double draw = erand48(visitors->random);
    visit->write = draw < habits->post                   ? KIND_POST
                   : draw < habits->post + habits->reply ? KIND_REPLY
                                                         : KIND_REPOST;
    visit->writes = draw < habits->post + habits->reply + habits->repost &&
                    (visit->write == KIND_POST || pick_post(page, visitors, visit->answered));

    visit->scrolls = ++visit->pages < habits->depth && erand48(visitors->random) < habits->scroll;
    if (visit->scrolls)
        find_next_page(visit, visitors->readers->lines[visit->reader].path, page);
}

static void ask_as_reader(struct visit *visit, const struct visitors *visitors, enum kind kind,
                          const char *path, const char *body, struct call *call)
{
    visit->kind = kind;
    visit->line = visit->reader;
    call->path = path;
    call->token = visitors->readers->lines[visit->reader].token;
    call->body = body;
}

static void ask_to_write(struct visit *visit, struct visitors *visitors, struct call *call)
{
    size_t number = visitors->posts_taken % visitors->posts->count;
    const struct line *post = &visitors->posts->lines[number];
    if (visit->write == KIND_POST) {
        visitors->posts_taken++;
        visit->kind = KIND_POST;
        visit->line = number;
        call->path = post->path;
        call->token = post->token;
        call->body = post->body;
        return;
    }
    if (visit->write == KIND_REPLY)
        buf_printf(&visit->text, "{\"reply_to\":\"%s\",%s", visit->answered, post->body + 1);
    else
        buf_printf(&visit->text, "{\"repost_of\":\"%s\"}", visit->answered);
    ask_as_reader(visit, visitors, visit->write, "/post", visit->text.data, call);
}

void visit_begin(struct visit *visit, struct visitors *visitors, size_t reader, struct call *call)
{
    visit->reader = reader;
    visit->pages = 0;
    ask_as_reader(visit, visitors, KIND_PAGE, visitors->readers->lines[reader].path, NULL, call);
}

bool visit_advance(struct visit *visit, struct visitors *visitors, struct call *call)
{
    if (visit->kind == KIND_PAGE || visit->kind == KIND_FURTHER_PAGE)
        react_to_page(visit, visitors, call->answer.size > 0 ? call->answer.data : "{}");
    visit->text.size = 0;
    if (visit->likes) {
        visit->likes = false;
        buf_printf(&visit->text, "/post/%s/like", visit->liked);
        ask_as_reader(visit, visitors, KIND_LIKE, visit->text.data, "{}", call);
    } else if (visit->writes) {
        visit->writes = false;
        ask_to_write(visit, visitors, call);
    } else if (visit->scrolls) {
        ask_as_reader(visit, visitors, KIND_FURTHER_PAGE, visit->next_page.data, NULL, call);
    } else {
        return false;
    }
    return true;
}

void visit_fini(struct visit *visit)
{
    buf_fini(&visit->next_page);
    buf_fini(&visit->text);
}
