/* A post as the process's cache holds it: rendered once, with its counts kept current in place. */
#pragma once

#include "cache/cache.h"
#include "feed/post.h"

/* A post as clients get it, or a tombstone. Release it with cached_release(). */
struct rendered_post {
    struct cached cached;
    int64_t id;
    int64_t author;
    const struct outline *links; /* most posts have nothing in it, and share one copy */
    uint32_t size;
    uint16_t subtotal_count;
    bool deleted : 1;
    bool hidden : 1;
    bool revised : 1; /* since it was published */
    bool plain : 1;   /* a repost that is no quote */
    bool partial : 1; /* its counts lack some server's share */

    /* The filter needs only the above, which is one cache line. */
    int64_t map_version; /* under which the servers' shares were read */
    uint16_t tally_count;
    char json[]; /* up to its counts or its poll's votes; the subtotals and its links follow it */
};

/* The servers' shares of a post's counts. Zero is a post that has none. */
struct subtotals {
    const struct subtotal *items;
    size_t count;
    int64_t map_version;
    bool partial;
    const struct tally *tallies;
    size_t tally_count;
};

struct rendered_post *rendered_post_new(const struct post *post, struct subtotals subtotals);

/* The links of a post that has none. */
extern const struct outline no_links;

static inline bool rendered_post_has_links(const struct rendered_post *post)
{
    return post->links != &no_links;
}

/* Adds its `json`, with any URLs signed. */
void rendered_post_open(const struct rendered_post *post, struct buf *out);

/* The result borrows from the post. */
struct subtotals rendered_post_subtotals(const struct rendered_post *post);

struct counts rendered_post_counts(const struct rendered_post *post);

/* The sum of a reaction, or of the votes for an option. */
int64_t rendered_post_tally(const struct rendered_post *post, int64_t tag);

/* What a reader's muted words are looked for in: its text, topics and options. Free it. */
char *rendered_post_words(const struct rendered_post *post);

/* Gives a post in the cache one server's new share: one subtotal, and all of its tallies. */
void rendered_post_update(struct cache *posts, int64_t id, const struct subtotals *share);
