/*
 * Shares statements, and with them commits, between callers.
 *
 * A batched statement takes one array for each argument. Calls gather while the previous batch is
 * on its way, so a lone call is not delayed and a thousand at once make a few statements. A commit
 * costs several times what a row does, so while calls overlap, small batches may also keep a gap
 * between them. Each row of the answer starts with the ordinal, from 1, of the call that it belongs
 * to.
 *
 * A batch that PostgreSQL refuses is sent again in halves, until only the calls at fault fail.
 */
#pragma once

#include "feed/pace.h"
#include "store/pg/store.h"

enum {
    BATCH_ARGUMENTS_MAX = 8,
    NO_GAP = 0,
};

/* The statement gets the numbers first, then the texts. */
struct batch_statement {
    struct statement statement;
    int number_count;
    int text_count;
    int gap_ms;
};

struct batch_arguments {
    int64_t numbers[BATCH_ARGUMENTS_MAX];
    const char *texts[BATCH_ARGUMENTS_MAX];
};

/*
 * For a server's own tables. Copies the arguments. `result` is left as it is if no row belongs to
 * this call, and may be NULL.
 */
void batch_call(struct store *store, int node, const struct batch_statement *statement,
                const struct batch_arguments *arguments, void *result, done_fn *done,
                void *context);

/* The same for the shard, or the user, that is the first argument. The call follows a move. */
void batch_call_for_shard(struct store *store, const struct batch_statement *statement,
                          const struct batch_arguments *arguments, void *result, done_fn *done,
                          void *context);
void batch_call_for_user(struct store *store, const struct batch_statement *statement,
                         const struct batch_arguments *arguments, void *result, done_fn *done,
                         void *context);

/*
 * A read without texts from every server, whose rows all go into the one result. That is cleared
 * first, and again if a move makes the read start over.
 */
void batch_call_everywhere(struct store *store, const struct batch_statement *statement,
                           const struct batch_arguments *arguments, void (*clear)(void *result),
                           void *result, done_fn *done, void *context);
