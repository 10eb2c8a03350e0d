#include "feedctl/import/repeats.h"

/* These two are sorted, so their numbers are big-endian. */
struct packed_digest {
    uint8_t digest[POST_DIGEST_SIZE];
    char line[8];
};

struct packed_repeat {
    char line[8];
    char first_line[8]; /* with the same digest */
    char earlier[8];    /* how many lines before this one have it */
};

void repeats_init(struct repeats *repeats, size_t memory)
{
    *repeats = (struct repeats){sorter_new(memory), sorter_new(memory)};
}

void repeats_fini(struct repeats *repeats)
{
    sorter_free(repeats->digests);
    sorter_free(repeats->found);
}

bool repeats_add(struct repeats *repeats, int64_t line, const struct post_line *post,
                 struct error *error)
{
    struct packed_digest packed;
    post_line_digest(post, packed.digest);
    be64_store(packed.line, line);
    return sorter_add(repeats->digests, &packed, sizeof packed, error);
}

static bool compare_neighbours(struct repeats *repeats, struct error *error)
{
    struct packed_digest first;
    int64_t earlier = -1;
    for (const struct record *record; (record = sorter_current(repeats->digests)) != NULL;) {
        const struct packed_digest *packed = (const struct packed_digest *)record->data;
        if (earlier < 0 || memcmp(packed->digest, first.digest, POST_DIGEST_SIZE) != 0) {
            first = *packed;
            earlier = 0;
        } else {
            struct packed_repeat repeat;
            memcpy(repeat.line, packed->line, sizeof repeat.line);
            memcpy(repeat.first_line, first.line, sizeof repeat.first_line);
            be64_store(repeat.earlier, ++earlier);
            if (!sorter_add(repeats->found, &repeat, sizeof repeat, error))
                return false;
        }
        if (!sorter_advance(repeats->digests, error))
            return false;
    }
    return true;
}

bool repeats_find(struct repeats *repeats, struct error *error)
{
    return sorter_rewind(repeats->digests, error) && compare_neighbours(repeats, error) &&
           sorter_rewind(repeats->found, error);
}

bool repeats_take(struct repeats *repeats, int64_t line, struct repeat *repeat, struct error *error)
{
    *repeat = (struct repeat){0};
    const struct record *record = sorter_current(repeats->found);
    if (record == NULL)
        return true;
    const struct packed_repeat *packed = (const struct packed_repeat *)record->data;
    if (be64_load(packed->line) != line)
        return true;
    *repeat = (struct repeat){be64_load(packed->first_line), be64_load(packed->earlier)};
    return sorter_advance(repeats->found, error);
}
