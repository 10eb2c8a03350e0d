/* A merge sort: each memoryful is sorted and spooled as a run, and reading merges the runs. */
#include "feedctl/import/sorter.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/numbers.h"

struct run {
    struct spool_reader reader;
    struct record record; /* its lowest that is left */
};

struct sorter {
    size_t memory;
    struct buf pending; /* each record after a byte that holds its size */
    struct numbers pending_starts;
    struct spool spool;
    struct numbers run_ends;
    struct run *heap; /* the runs that have records left, the lowest first */
    size_t heap_count;
};

struct sorter *sorter_new(size_t memory)
{
    struct sorter *sorter = mem_new(sizeof *sorter);
    sorter->memory = memory;
    return sorter;
}

static void drop_heap(struct sorter *sorter)
{
    while (sorter->heap_count > 0)
        spool_reader_fini(&sorter->heap[--sorter->heap_count].reader);
    free(sorter->heap);
    sorter->heap = NULL;
}

void sorter_free(struct sorter *sorter)
{
    drop_heap(sorter);
    buf_fini(&sorter->pending);
    numbers_fini(&sorter->pending_starts);
    numbers_fini(&sorter->run_ends);
    spool_fini(&sorter->spool);
    free(sorter);
}

static int compare(struct record a, struct record b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static struct record pending_record(const char *pending, const int64_t *start)
{
    return (struct record){pending + *start + 1, (uint8_t)pending[*start]};
}

static int compare_pending(const void *a, const void *b, void *pending)
{
    return compare(pending_record(pending, a), pending_record(pending, b));
}

static bool spool_run(struct sorter *sorter, struct error *error)
{
    struct numbers *starts = &sorter->pending_starts;
    if (starts->count == 0)
        return true;
    qsort_r(starts->items, starts->count, sizeof *starts->items, compare_pending,
            sorter->pending.data);
    for (size_t i = 0; i < starts->count; i++) {
        struct record record = pending_record(sorter->pending.data, &starts->items[i]);
        if (!spool_add(&sorter->spool, record.data, record.size, error))
            return false;
    }
    numbers_add(&sorter->run_ends, sorter->spool.size);
    sorter->pending.size = starts->count = 0;
    return true;
}

bool sorter_add(struct sorter *sorter, const void *record, size_t size, struct error *error)
{
    assert(size <= SORTER_RECORD_MAX && sorter->heap == NULL);
    numbers_add(&sorter->pending_starts, (int64_t)sorter->pending.size);
    buf_add(&sorter->pending, &(uint8_t){(uint8_t)size}, 1);
    buf_add(&sorter->pending, record, size);
    size_t used = sorter->pending.size + sorter->pending_starts.count * sizeof(int64_t);
    return used < sorter->memory || spool_run(sorter, error);
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct run *heap = sorter->heap;
    for (size_t child; (child = 2 * at + 1) < sorter->heap_count; at = child) {
        if (child + 1 < sorter->heap_count &&
            compare(heap[child + 1].record, heap[child].record) < 0)
            child++;
        if (compare(heap[at].record, heap[child].record) <= 0)
            return;
        struct run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

bool sorter_rewind(struct sorter *sorter, struct error *error)
{
    if (!spool_run(sorter, error) || !spool_flush(&sorter->spool, error))
        return false;
    buf_fini(&sorter->pending);
    numbers_fini(&sorter->pending_starts);
    drop_heap(sorter);

    const struct numbers *ends = &sorter->run_ends;
    sorter->heap = mem_new_array(ends->count, sizeof *sorter->heap);
    for (size_t i = 0; i < ends->count; i++) {
        struct run *run = &sorter->heap[sorter->heap_count++];
        run->reader = spool_reader(&sorter->spool, i > 0 ? ends->items[i - 1] : 0, ends->items[i]);
        if (!spool_read(&run->reader, &run->record, error))
            return false;
    }
    for (size_t i = sorter->heap_count / 2; i-- > 0;)
        sift_down(sorter, i);
    return true;
}

bool sorter_advance(struct sorter *sorter, struct error *error)
{
    struct run *lowest = &sorter->heap[0];
    if (!spool_read(&lowest->reader, &lowest->record, error))
        return false;
    if (lowest->record.data == NULL) {
        spool_reader_fini(&lowest->reader);
        *lowest = sorter->heap[--sorter->heap_count];
    }
    sift_down(sorter, 0);
    return true;
}

const struct record *sorter_current(const struct sorter *sorter)
{
    return sorter->heap_count > 0 ? &sorter->heap[0].record : NULL;
}
