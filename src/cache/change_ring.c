#include "cache/change_ring.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"

enum {
    RING_SIZE = 1 << 15
};

struct news {
    pthread_mutex_t lock;
    struct news_mark end;
    struct change ring[RING_SIZE];
};

struct news *news_new(void)
{
    struct news *news = mem_new(sizeof *news);
    pthread_mutex_init(&news->lock, NULL);
    return news;
}

void news_free(struct news *news)
{
    pthread_mutex_destroy(&news->lock);
    free(news);
}

void news_add(struct news *news, const struct changes *changes, int64_t clock, bool after_gap)
{
    pthread_mutex_lock(&news->lock);
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].kind != CHANGE_COUNTS)
            news->ring[news->end.count++ % RING_SIZE] = changes->items[i];
    news->end.gaps += after_gap;
    news->end.horizon = MAX(news->end.horizon, clock);
    pthread_mutex_unlock(&news->lock);
}

struct news_mark news_mark(struct news *news)
{
    pthread_mutex_lock(&news->lock);
    struct news_mark mark = news->end;
    pthread_mutex_unlock(&news->lock);
    return mark;
}

bool news_take(struct news *news, struct news_mark *mark, struct digest *digest)
{
    pthread_mutex_lock(&news->lock);
    bool whole = mark->gaps == news->end.gaps && news->end.count - mark->count <= RING_SIZE;
    for (uint64_t at = mark->count; whole && at < news->end.count; at++)
        digest_add(digest, &news->ring[at % RING_SIZE]);
    *mark = news->end;
    pthread_mutex_unlock(&news->lock);
    digest_sort(digest);
    return whole;
}
