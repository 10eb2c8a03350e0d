/*
 * Where an import is kept until it has been checked: in temporary tables on the home server, which
 * also sorts it. Nothing here lasts unless one of the two commits succeeds.
 */
#pragma once

#include "base/buf.h"
#include "base/mem.h"
#include "base/numbers.h"
#include "feed/post_name.h"
#include "store/admin/session.h"

enum {
    STAGING_FEW_USERS = 10000, /* with more followers or authors, an import voids every timeline */
    STAGING_PAGE = 500,        /* rows */
};

/* Zero is a closed one. */
struct staging {
    struct session session;
    struct buf rows; /* on their way in */
};

/* The tables that take rows. An import starts with one of the first two. */
enum staging_kind {
    STAGING_FOLLOWS,
    STAGING_RECORDS,
    STAGING_IDS,
    STAGING_POSTS,
};

/* It calls staging_begin(). Close it even if this fails. */
bool staging_open(struct staging *staging, const struct store *store, enum staging_kind kind,
                  struct error *error);
void staging_close(struct staging *staging);

/* Between the first and the last, it only takes rows: numbers, then texts, as in staging.sql. */
bool staging_begin(struct staging *staging, enum staging_kind kind, struct error *error);
bool staging_add(struct staging *staging, const int64_t *numbers, size_t number_count,
                 const char *const *texts, size_t text_count, struct error *error);
bool staging_end(struct staging *staging, struct error *error);
#define STAGING_ADD(staging, numbers, texts, error) \
    staging_add(staging, numbers, ARRAY_SIZE(numbers), texts, ARRAY_SIZE(texts), error)

/* Calls staging_end(), and waits until no other import is being checked or written. */
bool staging_seal(struct staging *staging, struct error *error);

/* The lists that can be paged through. staging.sql has their columns. */
enum staged_list {
    STAGED_USERS,
    STAGED_RECORDS, /* of one pass */
    STAGED_POSTS,   /* likewise */
    STAGED_IDENTIFIED_POSTS,
};

typedef bool staging_page_fn(void *context, const PGresult *rows, struct error *error);

/* Hands each page to `take`, which may use the staging. */
bool staging_list(struct staging *staging, enum staged_list list, int64_t pass,
                  staging_page_fn *take, void *context, struct error *error);

/* Adds the accounts that the file has a user follow. */
bool staging_read_followees(struct staging *staging, int64_t user, struct numbers *followees,
                            struct error *error);

/* A row for each of the names that stands for a new post of the file; see staging.sql. */
PGresult *staging_find_posts(struct staging *staging, struct post_name *const *names, size_t count,
                             struct error *error);

/* The commit point; see imports/apply.h. It tells how many batches it has made. */
bool staging_commit(struct staging *staging, enum staging_kind kind, int64_t *batches,
                    struct error *error);
