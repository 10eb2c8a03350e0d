#include "service/read/rank_page.h"

#include <stdlib.h>

#include "feed/id.h"
#include "feed/rank.h"

struct entry {
    double score;
    struct visible_post shown;
};

static int best_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->shown.post->id < b->shown.post->id ? 1 : -1;
}

void rank_page(struct visible_posts *window, size_t limit, const struct rank_weights *weights,
               struct numbers *rest)
{
    struct entry entries[RANK_WINDOW];
    size_t count = window->count;
    for (size_t i = 0; i < count; i++) {
        struct visible_post shown = window->items[i];
        const struct counts *counts = &(shown.post->plain ? shown.original : shown.post)->counts;
        int64_t age_ms = id_time_ms(window->items[0].post->id) - id_time_ms(shown.post->id);
        entries[i] = (struct entry){rank_score(counts, age_ms, weights), shown};
    }
    qsort(entries, count, sizeof *entries, best_first);

    window->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < limit) {
            window->items[window->count++] = entries[i].shown;
        } else {
            numbers_add(rest, entries[i].shown.post->id);
            visible_post_fini(&entries[i].shown);
        }
    }
}
