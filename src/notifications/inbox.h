/* What a user has said of their notifications, and how far those reach. */
#pragma once

#include <jansson.h>

#include "base/numbers.h"
#include "notifications/group.h"

enum {
    CHANGE_INBOX = 16, /* in the change log: anything about a user's notifications */
    READER_INBOX = -2, /* in the reader's state: the version of their inbox */
    CHOICES_MAX = 100,
    MUTED_THREADS_MAX = 5000,
};

/* It starts as zero. All its numbers are sorted. */
struct inbox {
    int64_t seen;    /* the position up to which they have */
    int64_t newest;  /* that of their latest notice */
    int64_t version; /* the id of their own last change */
    struct numbers from_following;
    struct numbers from_nobody; /* these two have types */
    struct numbers muted_threads;
};

enum senders inbox_senders(const struct inbox *inbox, int64_t type);

/* Choices are a JSON object that has, for some names of types, the name of an enum senders. */
bool choices_check(const json_t *choices, struct error *error);
void inbox_add_choices(struct inbox *inbox, const json_t *choices, const uint8_t *hash_key);

/* A new object, which also has the built-in types that `choices`, or NULL, leaves out. */
json_t *choices_complete(json_t *choices);

void inbox_fini(struct inbox *inbox);
