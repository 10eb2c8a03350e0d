/* The API names the rule, so the answer comes from the very code that makes pages. */
#include "feedctl/check/explain_post.h"

#include <inttypes.h>
#include <stdlib.h>

#include "feed/merge.h"
#include "feedctl/check/feed_option.h"
#include "feedctl/cli/member.h"
#include "feedctl/cli/terminal.h"

enum {
    PAGES_MAX = 1000
};

static int64_t id_of(const json_t *post)
{
    return strtoll(member_text(post, "id"), NULL, 10);
}

/* Only a walk from the top can tell whether a plain repost is left out as a repeat. */
static bool find_if_repeat(struct api *api, struct page_request request, bool *is_repeat,
                           struct error *error)
{
    int64_t wanted = request.post;
    request =
        (struct page_request){request.url, request.user, request.feed, .limit = PAGE_LIMIT_MAX};
    json_t *page = NULL;
    int64_t reached = INT64_MAX;
    for (int pages = 0; reached > wanted && pages < PAGES_MAX; pages++) {
        json_t *next = api_read_page(api, &request, error);
        json_decref(page);
        if ((page = next) == NULL)
            return false;
        const json_t *posts = json_object_get(page, "posts");
        for (size_t i = 0; reached > wanted && i < json_array_size(posts); i++)
            reached = id_of(json_array_get(posts, i));
        request.cursor = json_string_value(json_object_get(page, "next"));
        if (request.cursor == NULL && reached > wanted)
            reached = 0;
    }
    json_decref(page);
    *is_repeat = reached < wanted;
    return true;
}

static bool is_plain_repost(const json_t *post)
{
    return json_object_get(post, "repost_of") != NULL && member_text(post, "text")[0] == '\0' &&
           json_object_size(json_object_get(post, "data")) == 0;
}

json_t *explain_post(struct api *api, struct page_request request, struct error *error)
{
    json_t *page = api_read_page(api, &request, error);
    const json_t *post = json_array_get(json_object_get(page, "posts"), 0);
    const json_t *explanation = json_object_get(page, "explain");
    bool is_repeat = false;
    json_t *report = NULL;
    if (page != NULL && (request.feed->kind != FEED_HOME || !is_plain_repost(post) ||
                         find_if_repeat(api, request, &is_repeat, error)))
        report =
            json_pack("{s:s, s:o, s:b, s:s, s:s, s:b}", "user", request.user, "post",
                      json_sprintf("%" PRId64, request.post), "shown", post != NULL && !is_repeat,
                      "rule", is_repeat ? "repeat" : member_text(explanation, "rule"), "reason",
                      is_repeat ? "it is a plain repost of a post that the feed has just given"
                                : member_text(explanation, "reason"),
                      "on_original", member_is_true(explanation, "on_original"));
    json_decref(page);
    return report;
}

void explain_post_print(const json_t *report, bool is_home)
{
    terminal_line(stdout, "%s %s post %s in %s feed", member_text(report, "user"),
                  member_is_true(report, "shown") ? "gets" : "does not get",
                  member_text(report, "post"), is_home ? "their home" : "that");
    terminal_line(stdout, "rule \"%s\"%s: %s", member_text(report, "rule"),
                  member_is_true(report, "on_original") ? ", on the post that it reposts" : "",
                  member_text(report, "reason"));
}
