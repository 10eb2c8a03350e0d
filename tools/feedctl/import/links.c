#include "feedctl/import/links.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feedctl/import/record.h"
#include "store/data/bodies.h"
#include "store/data/posts.h"

enum {
    HOPS_MAX = 8 /* from a plain repost to what it reposts */
};

/* A name that it finds becomes NULL. That of a plain repost is replaced, and goes into `again`. */
static bool find_in_file(struct importer *importer, struct links *links, struct links *again,
                         struct error *error)
{
    PGresult *rows = staging_find_posts(&importer->staging, links->names, links->count, error);
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        struct post_name **name = &links->names[lio_pg_next_int(&row) - 1];
        (*name)->id = lio_pg_next_int(&row);
        struct record post;
        record_restore(&post, lio_pg_next_text(&row), importer->ops->cluster.hash_key);
        if (record_is_plain_repost(&post)) {
            **name = post.draft.repost_of;
            links_add(again, *name);
        }
        record_fini(&post);
        *name = NULL;
    }
    bool read = rows != NULL;
    PQclear(rows);
    return read;
}

/* It passes over a name that is NULL. */
static bool find_stored(struct ops *ops, struct post_name *const *names, size_t count,
                        struct numbers *unknown, struct error *error)
{
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; i < count; i++)
        if (names[i] != NULL && post_name_has_key(names[i]))
            posts_find_key(ops->store, names[i]->author.number, names[i]->key, &names[i]->id,
                           join_done, join_add(&calls.join));
    if (!calls_wait(ops->loop, &calls, error))
        return false;

    struct post *posts = mem_new_array(count, sizeof *posts);
    calls_init(&calls);
    for (size_t i = 0; i < count; i++)
        if (names[i] != NULL && names[i]->id != 0)
            bodies_load(ops->store, names[i]->id, &posts[i], join_done, join_add(&calls.join));
    bool read = calls_wait(ops->loop, &calls, error);
    for (size_t i = 0; i < count; i++) {
        if (names[i] != NULL && names[i]->id != posts[i].id)
            numbers_insert(unknown, names[i]->id);
        if (names[i] != NULL && content_is_plain_repost(&posts[i].content))
            names[i]->id = posts[i].content.repost_of;
        post_fini(&posts[i]);
    }
    free(posts);
    return read;
}

bool links_resolve(struct importer *importer, struct links *links, struct error *error)
{
    struct links open = *links;
    for (int hops = 0; open.count > 0 && hops < HOPS_MAX; hops++) {
        struct links again = {0};
        if (!find_in_file(importer, &open, &again, error) ||
            !find_stored(importer->ops, open.names, open.count, &links->unknown, error))
            return false;
        open = again;
    }
    while (open.count > 0) /* a circle of reposts */
        open.names[--open.count]->id = 0;
    return true;
}
