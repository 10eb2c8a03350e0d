#include "feed/timeline.h"

#include "base/buf.h"

bool timeline_decode(struct timeline *timeline, const char *bytes, size_t size)
{
    if (size < TIMELINE_HEADER_SIZE || size % sizeof(int64_t) != 0 || be64_load(bytes + 40) >= 0)
        return false;
    timeline->generation.server = be64_load(bytes);
    timeline->generation.epoch = be64_load(bytes + 8);
    timeline->build_id = be64_load(bytes + 16);
    timeline->list.floor = be64_load(bytes + 24);
    timeline->built = be64_load(bytes + 32);
    timeline->journal.count = be64_load(bytes + 40) & INT64_MAX;
    for (size_t i = 0; i < JOURNAL_SIZE; i++)
        timeline->journal.latest[i] =
            (struct reader_change){be64_load(bytes + 48 + 16 * i), be64_load(bytes + 56 + 16 * i)};
    timeline->list.ids.count = 0;
    numbers_add_packed(&timeline->list.ids, bytes + TIMELINE_HEADER_SIZE,
                       size - TIMELINE_HEADER_SIZE);
    return true;
}

void timeline_fini(struct timeline *timeline)
{
    numbers_fini(&timeline->list.ids);
}

/* The slack makes trims rare. At the default cap, the limit fills an 8 KiB block of Redis's. */
struct timeline_bounds timeline_bounds(int64_t cap)
{
    return (struct timeline_bounds){.keep = cap + cap / 64, .limit = cap + cap / 4};
}
