#include "h2o_private.h"

#include <assert.h>
#include <h2o/timeout.h>
#include <h2o/version.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static_assert(H2O_VERSION_MAJOR == 2 && H2O_VERSION_MINOR == 2, "written for h2o 2.2");

enum {
    POOL_CHUNKS_KEPT = 16,
};

/* What h2o_evloop_create() allocates on Linux. */
struct epoll_loop {
    h2o_evloop_t base;
    int fd;
};

void lio_h2o_run_pending(h2o_evloop_t *h2o)
{
    h2o_timeout__do_post_callback(h2o);
}

static void restart_future_entries(h2o_timeout_t *timeout, uint64_t now)
{
    h2o_linklist_t *entries = &timeout->_entries;
    for (h2o_linklist_t *link = entries->next; link != entries; link = link->next) {
        h2o_timeout_entry_t *entry = H2O_STRUCT_FROM_MEMBER(h2o_timeout_entry_t, _link, link);
        entry->registered_at = MIN(entry->registered_at, now);
    }
}

/*
 * h2o sends HTTP/2 frames from a timeout of 0 ms, and takes each timeout's entries in order. So one
 * entry from before the clock was set back would hold up every answer until the clock caught up.
 */
int lio_h2o_run(h2o_evloop_t *h2o, int max_wait_ms)
{
    uint64_t before = h2o_now(h2o);
    uint64_t due = MAX(h2o_timeout_get_wake_at(&h2o->_timeouts), before);
    int result = h2o_evloop_run(h2o, (int32_t)MIN(due - before, (uint64_t)max_wait_ms));
    if (h2o_now(h2o) < before)
        for (h2o_linklist_t *link = h2o->_timeouts.next; link != &h2o->_timeouts; link = link->next)
            restart_future_entries(H2O_STRUCT_FROM_MEMBER(h2o_timeout_t, _link, link),
                                   h2o_now(h2o));
    return result;
}

bool lio_h2o_has_work(h2o_evloop_t *h2o)
{
    return h2o_timeout_get_wake_at(&h2o->_timeouts) <= h2o_now(h2o);
}

static void free_recycled_buffers(void)
{
    h2o_mem_recycle_t *buffers = &h2o_socket_buffer_prototype.allocator;
    while (buffers->cnt > 0)
        free(h2o_mem_alloc_recycle(buffers, 0));

    /* The pools' spare chunks can be reached only by allocating them. */
    for (int i = 0; i < POOL_CHUNKS_KEPT; i++) {
        h2o_mem_pool_t pool;
        h2o_mem_init_pool(&pool);
        h2o_mem_alloc_pool(&pool, 1);
        free(pool.chunks);
    }
}

void lio_h2o_destroy(h2o_evloop_t *h2o)
{
    int fd = ((struct epoll_loop *)h2o)->fd;
    h2o_evloop_destroy(h2o);
    close(fd);
    free_recycled_buffers();
}
