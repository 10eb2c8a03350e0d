#include "service/read_posts.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "feed/visibility.h"
#include "store/posts.h"
#include "store/relations.h"

struct posts_read {
    struct service *service;
    struct actor actor;
    int64_t ids[PAGE_LIMIT_MAX];
    size_t count;
    struct rendered_post **posts;
    struct hydration hydration;
    struct relation relations[PAGE_LIMIT_MAX]; /* to each post's author */
    struct join relation_loads;
    done_fn *done;
    void *context;
};

static void end_posts_read(void *context, const struct error *error)
{
    struct posts_read *read = context;
    for (size_t i = 0; error == NULL && i < read->count; i++)
        if (may_see_user(&read->relations[i]))
            read->posts[i] = hydration_take(&read->hydration, i);
    hydration_fini(&read->hydration);
    read->done(read->context, error);
    free(read);
}

static void on_hydrated(void *context, const struct error *error)
{
    struct posts_read *read = context;
    join_init(&read->relation_loads, end_posts_read, read);
    join_add(&read->relation_loads);
    for (size_t i = 0; error == NULL && i < read->count; i++) {
        const struct rendered_post *post = read->hydration.posts[i];
        if (post != NULL && !actor_acts_for(&read->actor, post->author))
            relations_load(read->service->store, read->actor.user.number, post->author,
                           &read->relations[i], join_done, join_add(&read->relation_loads));
    }
    join_done(&read->relation_loads, error);
}

void read_posts(struct service *service, const struct actor *actor, const int64_t *ids,
                size_t count, struct rendered_post **posts, done_fn *done, void *context)
{
    struct posts_read *read = mem_new(sizeof *read);
    read->service = service;
    read->actor = *actor;
    memcpy(read->ids, ids, count * sizeof *ids);
    read->count = count;
    read->posts = posts;
    read->done = done;
    read->context = context;
    hydrate(service, &read->hydration, read->ids, count, on_hydrated, read);
}

struct post_read {
    struct service *service;
    struct actor actor;
    int64_t id;
    struct rendered_post **post;
    done_fn *done;
    void *context;
};

const struct error *no_such_post(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such post"};
    return &error;
}

static void end_post_read(void *context, const struct error *error)
{
    struct post_read *read = context;
    read->done(read->context, error == NULL && *read->post == NULL ? no_such_post() : error);
    free(read);
}

static void on_key_found(void *context, const struct error *error)
{
    struct post_read *read = context;
    if (error != NULL || read->id == 0)
        end_post_read(read, error);
    else
        read_posts(read->service, &read->actor, &read->id, 1, read->post, end_post_read, read);
}

void read_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct rendered_post **post, done_fn *done, void *context)
{
    struct post_read *read = mem_new(sizeof *read);
    *read = (struct post_read){service, *actor, name->id, post, done, context};
    if (name->key[0] != '\0')
        posts_find_key(service->store, name->author, name->key, &read->id, on_key_found, read);
    else
        read_posts(service, actor, &read->id, 1, post, end_post_read, read);
}
