#include "feedctl/import/links.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/bodies.h"
#include "store/data/posts.h"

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

bool links_resolve(struct importer *importer, struct post_name **names, size_t count,
                   struct numbers *unknown, struct error *error)
{
    PGresult *rows = staging_find_posts(&importer->staging, names, count, error);
    if (rows == NULL)
        return false;
    for (int i = 0; i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        struct post_name **name = &names[lio_pg_next_int(&row) - 1];
        (*name)->id = lio_pg_next_int(&row);
        (*name)->author.number = lio_pg_next_int(&row);
        snprintf((*name)->key, sizeof(*name)->key, "%s", lio_pg_next_text(&row));
        if (lio_pg_next_bool(&row))
            *name = NULL;
    }
    PQclear(rows);
    return find_stored(importer->ops, names, count, unknown, error);
}
