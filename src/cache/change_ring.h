/* The latest changes that the ticker has read, for streams. Each thread follows it at its own pace.
 */
#pragma once

#include "feed/change_summary.h"

struct news;

struct news *news_new(void);
void news_free(struct news *news);

/* What a server's log has up to `clock`. With `after_gap`, some changes before these were missed.
 */
void news_add(struct news *news, const struct changes *changes, int64_t clock, bool after_gap);

/* How far a thread has come. */
struct news_mark {
    uint64_t count;
    uint64_t gaps;
    int64_t horizon; /* no change up to here has a higher id */
};

struct news_mark news_mark(struct news *news);

/* Adds what has come since the mark, and moves it on. False if some of that is lost. */
bool news_take(struct news *news, struct news_mark *mark, struct digest *digest);
