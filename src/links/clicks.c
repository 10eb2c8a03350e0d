/*
 * A write that fails may have been done, so it is not repeated. Instead, none is tried while a
 * server is known to be away.
 */
#include "links/clicks.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/map.h"
#include "base/mem.h"
#include "links/store.h"

enum {
    GAP_MS = 1000,
    DAY_MS = 86400 * 1000,
    WRITTEN_AT_ONCE = 4096,
    KEPT_MAX = 250000,
};

struct tally_of_day {
    int64_t number;
    int64_t day;
    int64_t count;
    struct join *join;
};

struct counter {
    struct service *service;
    struct map tallies;
    struct lio_timer gap;
    bool is_writing;
    bool is_stopping;
};

static void on_written(void *context, const struct error *error)
{
    struct tally_of_day *tally = context;
    metrics_add(error == NULL ? METRIC_CLICKS : METRIC_LOST_CLICKS, (uint64_t)tally->count);
    join_done(tally->join, NULL);
    free(tally);
}

static lio_fn write_some;

static void on_all_written(void *context, const struct error *error)
{
    (void)error;
    struct counter *counter = context;
    counter->is_writing = false;
    if (counter->is_stopping || counter->tallies.count >= WRITTEN_AT_ONCE)
        write_some(counter);
    else if (counter->tallies.count > 0)
        lio_timer_start(counter->service->loop, &counter->gap, GAP_MS, write_some, counter);
}

static void write_some(void *context)
{
    struct counter *counter = context;
    struct service *service = counter->service;
    if (counter->is_writing || counter->tallies.count == 0)
        return;
    if (!counter->is_stopping && view_read(service->process->view).failing) {
        lio_timer_start(service->loop, &counter->gap, GAP_MS, write_some, counter);
        return;
    }
    struct numbers keys = {0};
    for (size_t i = 0; i < counter->tallies.slot_count && keys.count < WRITTEN_AT_ONCE; i++)
        if (counter->tallies.slots[i].value != NULL)
            numbers_add(&keys, counter->tallies.slots[i].key);
    struct join *join = join_new(on_all_written, counter);
    counter->is_writing = true;
    for (size_t i = 0; i < keys.count; i++) {
        struct tally_of_day *tally = map_remove(&counter->tallies, keys.items[i]);
        tally->join = join_add(join);
        clicks_add(service->store, tally->number, tally->day, tally->count, on_written, tally);
    }
    numbers_fini(&keys);
}

static void stop(void *state)
{
    struct counter *counter = state;
    counter->is_stopping = true;
    lio_timer_stop(counter->service->loop, &counter->gap);
    write_some(counter);
}

static void counter_fini(void *state)
{
    map_fini(&((struct counter *)state)->tallies);
}

void count_click(struct service *service, int64_t number, int64_t now_ms)
{
    static const struct local_kind kind = {sizeof(struct counter), stop, counter_fini};
    struct counter *counter = service_local(service, &kind);
    int64_t day = now_ms / DAY_MS;
    struct tally_of_day *tally = map_get(&counter->tallies, number ^ day);
    counter->service = service;
    if (tally == NULL && counter->tallies.count >= KEPT_MAX) {
        metrics_add(METRIC_LOST_CLICKS, 1);
        return;
    }
    if (tally == NULL) {
        tally = mem_copy(&(struct tally_of_day){number, .day = day}, sizeof *tally);
        map_set(&counter->tallies, number ^ day, tally);
    }
    tally->count++;
    if (!counter->is_writing && !lio_timer_is_running(&counter->gap))
        lio_timer_start(service->loop, &counter->gap, GAP_MS, write_some, counter);
}
