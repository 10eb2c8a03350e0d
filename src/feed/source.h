/*
 * The numbers of what a feed can draw on besides authors. They share one range with users' numbers,
 * which are hashes of names that have no slash. They are part of the stored format.
 *
 * A group also has an account, as a user does. That holds its name, its privacy and its data, and
 * deleting the group erases it.
 */
#pragma once

#include <stdint.h>

/* SipHash-2-4 of "topic/" and the folded topic, and likewise. The names have been checked. */
int64_t topic_number(const uint8_t *hash_key, const char *topic);
int64_t group_number(const uint8_t *hash_key, const char *name);
int64_t list_number(const uint8_t *hash_key, const char *name);

enum {
    SOURCE_PUBLIC = 1,
};

/* No feed draws on these, but the group's deletion must find them. */
static inline int64_t source_of_comments_in(int64_t group)
{
    return group ^ 1;
}

static inline int64_t source_of_quotes(int64_t post)
{
    return -post;
}
