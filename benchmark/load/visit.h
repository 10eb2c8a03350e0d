/*
 * One reader's visit to an app: which request follows which. It does no I/O.
 *
 * A visit begins with the first page. After each page come, each by chance and in this order, a
 * like of a post on it, a write, and the next page.
 */
#pragma once

#include <stdbool.h>

#include "connection.h"
#include "record.h"
#include "script.h"

enum {
    POST_ID_SIZE = 24
};

/* The chances for each page. benchmark/visits.py sets them. */
struct habits {
    double scroll;
    double like;
    double post; /* a page leads to one of these three at most */
    double reply;
    double repost;
    size_t depth; /* no visit has more pages */
};

/* What all visits share. */
struct visitors {
    struct habits habits;
    const struct script *readers; /* the first page of each, with their token */
    const struct script *posts;   /* by any user, taken in turn; replies borrow their text */
    size_t posts_taken;
    unsigned short random[3]; /* for erand48() */
};

/* Zero is ready for visit_begin(), and so is a visit that has ended. */
struct visit {
    enum kind kind; /* of the request in hand */
    size_t line;    /* of a new post among the posts, and otherwise of the reader */

    size_t reader;
    size_t pages;
    bool likes, writes, scrolls; /* what is still to be done on this page */
    enum kind write;
    char liked[POST_ID_SIZE];
    char answered[POST_ID_SIZE]; /* by a reply or a repost */
    struct buf next_page;        /* its path */
    struct buf text;             /* the path of a like, or the body of a reply or a repost */
};

/* These two set the path, token and body of `call`, which last until the next call of either. */
void visit_begin(struct visit *visit, struct visitors *visitors, size_t reader, struct call *call);

/* `call` holds the answer to the request in hand, which succeeded. False if the visit is over. */
bool visit_advance(struct visit *visit, struct visitors *visitors, struct call *call);

void visit_fini(struct visit *visit);
