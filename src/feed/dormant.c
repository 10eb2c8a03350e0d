#include "feed/dormant.h"

#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"

enum {
    BUCKET_COUNT = 1 << 18,
    BUCKET_SIZE = 4,
    FETCH_AHEAD = 16,
};

/* A user's number is a hash already. */
static int64_t *bucket_of(const struct dormant_users *dormant, int64_t user)
{
    return dormant->slots + (uint64_t)user % BUCKET_COUNT * BUCKET_SIZE;
}

static int64_t *find_in(int64_t *bucket, int64_t number)
{
    for (int64_t *slot = bucket; slot < bucket + BUCKET_SIZE; slot++)
        if (*slot == number)
            return slot;
    return NULL;
}

/* Zero stands for an empty slot, so it is never dormant. */
static int64_t *find(const struct dormant_users *dormant, int64_t user)
{
    return dormant->slots != NULL && user != 0 ? find_in(bucket_of(dormant, user), user) : NULL;
}

void dormant_add(struct dormant_users *dormant, int64_t user)
{
    if (!dormant->mark.is_set || find(dormant, user) != NULL)
        return;
    if (dormant->slots == NULL)
        dormant->slots = mem_new_array((size_t)BUCKET_COUNT * BUCKET_SIZE, sizeof user);
    int64_t *slot = find_in(bucket_of(dormant, user), 0);
    if (slot != NULL)
        *slot = user;
}

void dormant_apply_log(struct dormant_users *dormant, const struct opening_mark *from,
                       const char *bytes, size_t size)
{
    bool is_whole = size > 0 && size % OPENING_SIZE == 0;
    if (!is_whole || !from->is_set || memcmp(bytes, from->entry, OPENING_SIZE) != 0)
        dormant_fini(dormant);
    if (!is_whole)
        return;
    for (size_t at = OPENING_SIZE; at < size; at += OPENING_SIZE) {
        int64_t *slot = find(dormant, be64_load(bytes + at));
        if (slot != NULL)
            *slot = 0;
    }
    size_t last = size - OPENING_SIZE;
    dormant->mark = (struct opening_mark){.is_set = true, .offset = from->offset + (int64_t)last};
    memcpy(dormant->mark.entry, bytes + last, OPENING_SIZE);
}

void dormant_drop_from(const struct dormant_users *dormant, struct numbers *users)
{
    if (dormant->slots == NULL)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < users->count; i++) {
        if (i + FETCH_AHEAD < users->count)
            __builtin_prefetch(bucket_of(dormant, users->items[i + FETCH_AHEAD]));
        if (find(dormant, users->items[i]) == NULL)
            users->items[kept++] = users->items[i];
    }
    users->count = kept;
}

void dormant_fini(struct dormant_users *dormant)
{
    free(dormant->slots);
    *dormant = (struct dormant_users){0};
}
