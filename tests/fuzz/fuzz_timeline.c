/* Any bytes under a timeline's key are refused, or page to the same ids that sorting gives. */
#include "feed/id.h"
#include "feed/timeline.h"
#include "fuzz.h"

static void check_paging(struct id_list *list, size_t wanted)
{
    struct numbers paged = {0};
    struct window window = {.before = ID_MAX};
    while (!window_is_empty(&window) && window_reaches_above(&window, list->floor)) {
        struct merge merge;
        merge_init(&merge, &window, wanted);
        merge_add(&merge, list);
        for (size_t i = 0; i < merge.count; i++)
            numbers_add(&paged, merge.ids[i]);
        window = merge_rest(&merge, merge.count);
    }

    numbers_sort(&list->ids);
    numbers_drop_through(&list->ids, list->floor);
    size_t matched = 0;
    for (size_t i = list->ids.count; i-- > 0;) {
        int64_t id = list->ids.items[i];
        if (id <= 0 || id == ID_MAX)
            continue;
        assert(matched < paged.count && paged.items[matched] == id);
        matched++;
    }
    assert(matched == paged.count);
    numbers_fini(&paged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct timeline timeline = {0};
    if (timeline_decode(&timeline, (const char *)data, size)) {
        assert(TIMELINE_HEADER_SIZE + timeline.list.ids.count * sizeof(int64_t) == size);
        check_paging(&timeline.list, 1 + data[0] % MERGE_MAX);
    }
    timeline_fini(&timeline);
    return 0;
}
