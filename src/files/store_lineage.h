/* What the home server knows of its mark in the store; see ownership.h. */
#pragma once

#include "files/file.h"
#include "store/pg/store.h"

enum {
    MARK_INSTANCE_SIZE = 48, /* digits that name the instance; the rest are the minute */
};

struct lineage {
    int64_t number;
    struct hash_text present; /* the mark of this instance */
    struct hash_text former;  /* the last one that was noted */
    bool is_vouched;          /* this instance has kept the namespace of that one */
    bool is_in_place;         /* it has the address of that one */
    bool has_waited;          /* since its start, an owner would have renewed the mark */
    bool is_pending;          /* it has no namespace yet */
    bool is_noted;            /* lineage_note_mark() would change nothing */
};

/* Draws it if there is none. */
void lineage_load(struct store *store, struct lineage *lineage, done_fn *done, void *context);

/* Notes that the store has the mark `present`, unless the instance has changed since. */
void lineage_note_mark(struct store *store, const struct lineage *lineage, done_fn *done,
                       void *context);
