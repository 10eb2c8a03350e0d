#include "h2o_private.h"

#include <assert.h>
#include <h2o/timeout.h>
#include <h2o/version.h>
#include <stdlib.h>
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
