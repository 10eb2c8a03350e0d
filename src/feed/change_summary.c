#include "feed/change_summary.h"

/* A user's number is a hash, so two of these rarely meet. */
static int64_t key_of(int kind, int64_t user)
{
    return user ^ kind;
}

void change_summary_add_post(struct change_summary *summary, int64_t author, int64_t post)
{
    numbers_add(&summary->changed_authors, author);
    numbers_add(&summary->changes, author);
    numbers_add(&summary->changes, post);
}

void change_summary_add(struct change_summary *summary, const struct change *change)
{
    if (change->kind == CHANGE_PULLED || change->kind == CHANGE_PUSHED ||
        change->kind == CHANGE_SOURCE_POST || change->kind == CHANGE_QUOTE ||
        change->kind == CHANGE_RELEASED) {
        numbers_add(&summary->posters, change->user);
    } else if (change->kind == CHANGE_SOURCE_BODY) {
        change_summary_add_post(summary, change->user, change->post);
    } else if (change->kind == CHANGE_BODY) {
        change_summary_add_post(summary, change->user, change->post);
        numbers_add(&summary->causes, change->post);
    } else if (change->kind == CHANGE_COUNTS) {
        numbers_add(&summary->recounted, change->post);
        summary->recounts_all |= change->post == 0;
    } else if (change->kind == CHANGE_RESTRICTED) {
        numbers_add(&summary->restricted, change->user);
        numbers_add(&summary->causes, change->user);
    } else {
        int kind = change->kind == CHANGE_AUTHOR_LOST ? CHANGE_RELATIONS : (int)change->kind;
        numbers_add(&summary->other_changes, key_of(kind, change->user));
    }
}

void change_summary_sort(struct change_summary *summary)
{
    numbers_sort(&summary->posters);
    numbers_sort(&summary->other_changes);
    numbers_sort(&summary->restricted);
    numbers_sort(&summary->causes);
    numbers_sort(&summary->recounted);
    numbers_sort(&summary->changed_authors);
}

bool change_summary_has(const struct change_summary *summary, int kind, int64_t user)
{
    return numbers_contain(&summary->other_changes, key_of(kind, user));
}

bool change_summary_has_posts_for(const struct change_summary *summary, int64_t reader,
                                  const struct feed *feed)
{
    return change_summary_has(summary, CHANGE_RELATIONS, reader) ||
           feed_draws_on_any(feed, &summary->posters);
}

void change_summary_fini(struct change_summary *summary)
{
    numbers_fini(&summary->posters);
    numbers_fini(&summary->other_changes);
    numbers_fini(&summary->changed_authors);
    numbers_fini(&summary->restricted);
    numbers_fini(&summary->causes);
    numbers_fini(&summary->changes);
    numbers_fini(&summary->recounted);
    summary->lacks_changes = summary->recounts_all = false;
}
