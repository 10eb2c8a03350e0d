#include "service/read/read_index_page.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "service/read/assemble_page.h"
#include "service/read/read_posts.h"
#include "service/read/read_user.h"

struct index_page {
    int64_t author;
    struct numbers authors;
    struct user_lookup seen;
    struct post_lookup parent;
    struct view_state view;
    struct timeline no_timeline;
    struct page_assembly assembly;
    done_fn *done;
    void *context;
};

static struct index_page *index_page_new(struct service *service, const struct actor *actor,
                                         struct page *page, done_fn *done, void *context)
{
    struct index_page *read = mem_new(sizeof *read);
    read->no_timeline.list.floor = ID_MAX;
    read->assembly.service = service;
    read->assembly.page = page;
    read->assembly.view = &read->view;
    read->assembly.timeline = &read->no_timeline;
    read->assembly.filter.viewer = viewer_of(actor);
    read->done = done;
    read->context = context;
    return read;
}

static void end(void *context, const struct error *error)
{
    struct index_page *read = context;
    read->done(read->context, error);
    post_lookup_fini(&read->parent);
    timeline_fini(&read->no_timeline);
    free(read);
}

static void assemble_unless(struct index_page *read, const struct error *error)
{
    if (error != NULL) {
        end(read, error);
        return;
    }
    read->view = view_read(read->assembly.service->process->view);
    assemble_page(&read->assembly, end, read);
}

static void on_author(void *context, const struct error *error)
{
    struct index_page *read = context;
    const struct access *access = &read->seen.access;
    if (error == NULL && !access->is_app && !may_see_posts(access))
        error = no_such_user();
    assemble_unless(read, error);
}

void read_user_posts(struct service *service, const struct actor *actor, const struct user *user,
                     struct page *page, done_fn *done, void *context)
{
    struct index_page *read = index_page_new(service, actor, page, done, context);
    read->author = user->number;
    read->authors = (struct numbers){.items = &read->author, .count = 1};
    read->assembly.authors = &read->authors;
    read_user(service, actor, user, &read->seen, on_author, read);
}

static void on_parent(void *context, const struct error *error)
{
    struct index_page *read = context;
    if (error == NULL)
        read->assembly.parent = post_lookup_subject(&read->parent);
    assemble_unless(read, post_lookup_check_visible(&read->parent, error));
}

void read_replies(struct service *service, const struct actor *actor, const struct post_name *post,
                  struct page *page, done_fn *done, void *context)
{
    struct index_page *read = index_page_new(service, actor, page, done, context);
    read->assembly.filter.viewer.place = PLACE_THREAD;
    find_post(service, actor, post, &read->parent, on_parent, read);
}
