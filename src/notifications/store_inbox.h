/* A user's own row. */
#pragma once

#include "notifications/inbox.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

/* It starts as zero. The caller ends with stored_inbox_fini(). */
struct stored_inbox {
    struct inbox inbox; /* without the choices, which inbox_add_choices() takes from these */
    json_t *choices;    /* NULL if there are none */
};

void inbox_load(struct store *store, int64_t user, struct stored_inbox *stored, done_fn *done,
                void *context);
void stored_inbox_fini(struct stored_inbox *stored);

enum inbox_action {
    INBOX_SEE = 1,    /* up to the position `number` */
    INBOX_READ = 2,   /* the group `number`; it is needless if the user has no such group */
    INBOX_MUTE = 3,   /* the threads in `text`, an array of SQL */
    INBOX_UNMUTE = 4, /* the thread `number` */
    INBOX_CHOOSE = 5, /* `text` has choices, here and in the next */
    INBOX_IMPORT_CHOICES = 6,
};

struct inbox_change {
    enum inbox_action action;
    int64_t number;
    const char *text;
};

struct inbox_commit {
    enum write_outcome outcome;
    int64_t version;
    json_t *choices; /* all, as they then are; for the caller to release */
};

/* `commit` may be NULL. */
void inbox_commit(struct store *store, int64_t user, struct inbox_change change,
                  struct inbox_commit *commit, done_fn *done, void *context);
