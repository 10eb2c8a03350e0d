#include "service/read/read_posts.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/posts.h"

const struct error *no_such_post(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such post"};
    return &error;
}

static void end_finding(void *context, const struct error *error)
{
    struct finding *finding = context;
    if (error == NULL && finding->id != 0) {
        finding->stored = cached_hold(finding->screening.hydration.posts[0]);
        screening_show(&finding->screening, 0, &finding->shown);
    }
    screening_fini(&finding->screening);
    finding->done(finding->context,
                  error == NULL && finding->stored == NULL ? no_such_post() : error);
}

static void on_key_found(void *context, const struct error *error)
{
    struct finding *finding = context;
    if (error != NULL || finding->id == 0)
        end_finding(finding, error);
    else
        screen(finding->screening.service, &finding->screening, &finding->id, 1, end_finding,
               finding);
}

void find_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct finding *finding, done_fn *done, void *context)
{
    finding->id = name->id;
    finding->screening.service = service;
    finding->screening.viewer = viewer_of(actor);
    finding->done = done;
    finding->context = context;
    if (name->key[0] != '\0')
        posts_find_key(service->store, name->author.number, name->key, &finding->id, on_key_found,
                       finding);
    else
        screen(service, &finding->screening, &finding->id, 1, end_finding, finding);
}

const struct error *finding_check_visible(const struct finding *finding, const struct error *error)
{
    return error == NULL && finding->shown.post == NULL ? no_such_post() : error;
}

void finding_fini(struct finding *finding)
{
    cached_release(finding->stored);
    shown_post_fini(&finding->shown);
}

struct post_read {
    struct finding finding;
    struct shown_list *posts;
    done_fn *done;
    void *context;
};

static void on_found(void *context, const struct error *error)
{
    struct post_read *read = context;
    const struct screening *screening = &read->finding.screening;
    error = finding_check_visible(&read->finding, error);
    if (error != NULL) {
        read->done(read->context, error);
    } else {
        read->posts->items[read->posts->count++] = read->finding.shown;
        read->finding.shown = (struct shown_post){0};
        shown_list_load_reactions(screening->service, read->posts, screening->viewer.user,
                                  read->done, read->context);
    }
    finding_fini(&read->finding);
    free(read);
}

void read_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct shown_list *posts, done_fn *done, void *context)
{
    struct post_read *read = mem_new(sizeof *read);
    *read = (struct post_read){.posts = posts, .done = done, .context = context};
    find_post(service, actor, name, &read->finding, on_found, read);
}

struct posts_read {
    int64_t ids[PAGE_LIMIT_MAX];
    struct screening screening;
    struct shown_list *posts;
    done_fn *done;
    void *context;
};

static void on_screened(void *context, const struct error *error)
{
    struct posts_read *read = context;
    struct screening *screening = &read->screening;
    struct shown_list *posts = read->posts;
    for (size_t i = 0; i < screening->hydration.lookup.count; i++)
        posts->count += screening_show(screening, i, &posts->items[posts->count]);
    if (error != NULL)
        read->done(read->context, error);
    else
        shown_list_load_reactions(screening->service, posts, screening->viewer.user, read->done,
                                  read->context);
    screening_fini(screening);
    free(read);
}

void read_posts(struct service *service, const struct actor *actor, const int64_t *ids,
                size_t count, struct shown_list *posts, done_fn *done, void *context)
{
    struct posts_read *read = mem_new(sizeof *read);
    *read = (struct posts_read){
        .screening.viewer = viewer_of(actor), .posts = posts, .done = done, .context = context};
    memcpy(read->ids, ids, count * sizeof *ids);
    screen(service, &read->screening, read->ids, count, on_screened, read);
}
