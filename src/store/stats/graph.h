/* The graph and its posts in sum, as the cost model needs them. */
#pragma once

#include "base/numbers.h"
#include "feed/cost.h"
#include "store/pg/store.h"

/* Posts by one measure, and what pushing them all would deliver. */
struct graph_posts {
    double posts;
    double deliveries;
};

struct graph_band {
    int64_t authors;
    int64_t follows;
    int64_t most_followers;
    struct graph_posts stored; /* all posts, imported ones too */
    struct graph_posts recent; /* estimated, in a band of very many authors */
};

struct graph_stats {
    struct graph_band bands[COST_BANDS_MAX];
    int64_t readers;      /* users who follow someone */
    int64_t recent_posts; /* that were really counted */
};

/*
 * `bounds` rise from 0, and are the least followers of each band. Recent posts are those that came
 * through the API since `since_ms`. It reads every user twice, and the posts of a sample.
 * `bounds` and `stats` must live until `done`.
 */
void graph_measure(struct store *store, const struct numbers *bounds, int64_t since_ms,
                   struct graph_stats *stats, done_fn *done, void *context);
