#include "service/write/check_links.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/write/prepare_to_count.h"

struct link_check {
    struct links *links;
    int64_t reply_to;
    int64_t repost_of;
    int64_t ids[2];
    struct visibility_filter filter;
    struct visible_post parent;
    struct profile reposted_author;
    struct join join;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct link_check *check = context;
    if (check->reposted_author.account_status.is_private)
        error_format(&check->links->refusal, STATUS_PRIVATE,
                     "repost_of names a private user's post, which cannot be reposted");
    check->done(check->context, error);
    visible_post_fini(&check->parent);
    filter_fini(&check->filter);
    free(check);
}

static bool find_parent(struct link_check *check)
{
    return check->reply_to == 0 || filter_take_visible(&check->filter, 0, &check->parent) ||
           error_set(&check->links->refusal, STATUS_NOT_FOUND, "reply_to: no such post");
}

static bool find_original(struct link_check *check)
{
    struct visible_post named;
    if (check->repost_of == 0)
        return true;
    if (!filter_take_visible(&check->filter, check->reply_to != 0, &named))
        return error_set(&check->links->refusal, STATUS_NOT_FOUND, "repost_of: no such post");
    check->links->original = cached_hold(named.post->plain ? named.original : named.post);
    visible_post_fini(&named);
    return true;
}

static void on_filtered(void *context, const struct error *error)
{
    struct link_check *check = context;
    struct service *service = check->filter.service;
    if (error != NULL || !find_parent(check) || !find_original(check)) {
        end(check, error);
        return;
    }
    const struct rendered_post *original = check->links->original;
    join_init(&check->join, end, check);
    join_add(&check->join);
    if (check->parent.post != NULL)
        prepare_to_count(service, check->parent.post, &check->join);
    if (original != NULL) {
        prepare_to_count(service, original, &check->join);
        users_load_profile(service->store, original->author, &check->reposted_author, join_done,
                           join_add(&check->join));
    }
    join_done(&check->join, NULL);
}

void check_links(struct service *service, int64_t author, const struct content *content,
                 struct links *links, done_fn *done, void *context)
{
    struct link_check *check = mem_new(sizeof *check);
    *check = (struct link_check){
        .links = links,
        .reply_to = content->reply_to,
        .repost_of = content->repost_of,
        .filter.viewer.user = author,
        .done = done,
        .context = context,
    };
    size_t count = 0;
    if (content->reply_to != 0)
        check->ids[count++] = content->reply_to;
    if (content->repost_of != 0)
        check->ids[count++] = content->repost_of;
    filter_visible(service, &check->filter, check->ids, count, on_filtered, check);
}
