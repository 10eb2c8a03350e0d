/* What a threshold means for the graph as it is. The posts so far are the measure of traffic. */
#pragma once

#include "store/pg/store.h"

struct threshold_cost {
    int64_t pulled_authors;
    int64_t pulled_follows; /* the followers of those authors, added up */
    int64_t posts;
    int64_t deliveries; /* of those posts, to every follower of an author who is pushed */
};

/* Reads every user on every server. `cost` must live until `done`. */
void threshold_cost_read(struct store *store, int64_t threshold, struct threshold_cost *cost,
                         done_fn *done, void *context);
