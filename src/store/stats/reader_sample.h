/* A sample of readers for the cost model. What a call is given must live until `done`. */
#pragma once

#include "base/numbers.h"
#include "feed/cost.h"
#include "store/pg/store.h"

/* Adds about `count` users, at random, who follow someone. */
void reader_sample_pick(struct store *store, size_t count, struct numbers *users, done_fn *done,
                        void *context);

/*
 * Fills in one of `readers`, which start as zero, for each of `users`: how many authors of each
 * band they follow. `bounds` are as in graph_measure().
 */
void reader_sample_describe(struct store *store, const struct numbers *bounds,
                            const struct numbers *users, struct cost_reader *readers, done_fn *done,
                            void *context);
