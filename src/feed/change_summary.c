#include "feed/change_summary.h"

void digest_add(struct digest *digest, const struct change *change)
{
    if (change->kind == CHANGE_PULLED || change->kind == CHANGE_PUSHED) {
        numbers_add(&digest->posters, change->user);
    } else if (change->kind == CHANGE_RELATIONS) {
        numbers_add(&digest->relating_users, change->user);
    } else if (change->kind == CHANGE_BODY) {
        numbers_add(&digest->changed_authors, change->user);
        numbers_add(&digest->changed_posts, change->post);
        numbers_add(&digest->changes, change->user);
        numbers_add(&digest->changes, change->post);
    }
}

void digest_sort(struct digest *digest)
{
    numbers_sort(&digest->posters);
    numbers_sort(&digest->relating_users);
    numbers_sort(&digest->changed_authors);
    numbers_sort(&digest->changed_posts);
}

bool digest_has_posts_for(const struct digest *digest, int64_t reader,
                          const struct numbers *authors)
{
    return numbers_contain(&digest->relating_users, reader) ||
           numbers_intersect(&digest->posters, authors);
}

void digest_fini(struct digest *digest)
{
    numbers_fini(&digest->posters);
    numbers_fini(&digest->relating_users);
    numbers_fini(&digest->changed_authors);
    numbers_fini(&digest->changed_posts);
    numbers_fini(&digest->changes);
}
