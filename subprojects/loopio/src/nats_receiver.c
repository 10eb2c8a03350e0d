/* A listener that keeps what it is sent. */
#include <stdlib.h>
#include <string.h>

#include "loopio/nats.h"
#include "mem.h"
#include "nats_shared.h"

enum {
    KEPT_MAX = 4 << 20
};

struct receiver {
    struct lio_nats_listener listener; /* first, since that is what gets freed */
    char *kept;                        /* under the lock */
    size_t size;
    size_t capacity;
};

static void keep(struct lio_nats_listener *listener, natsMsg *message)
{
    struct receiver *receiver = (struct receiver *)listener;
    size_t size = (size_t)natsMsg_GetDataLength(message);
    if (size == 0 || receiver->size + size > KEPT_MAX)
        return;
    if (receiver->size + size > receiver->capacity) {
        receiver->capacity = 2 * (receiver->size + size);
        receiver->kept = lio_check(realloc(receiver->kept, receiver->capacity));
    }
    memcpy(receiver->kept + receiver->size, natsMsg_GetData(message), size);
    receiver->size += size;
    lio_nats_listener_notify(listener);
}

static void free_kept(struct lio_nats_listener *listener)
{
    free(((struct receiver *)listener)->kept);
}

struct lio_nats_listener *lio_nats_receive(struct lio_nats *nats, struct lio_loop *loop,
                                           const char *subject, lio_fn *on_ready, void *context)
{
    static const struct lio_nats_listener_kind kind = {.receive = keep, .fini = free_kept};

    struct receiver *receiver = lio_zalloc(sizeof *receiver);
    receiver->listener = (struct lio_nats_listener){
        .kind = &kind,
        .nats = nats,
        .loop = loop,
        .subject = lio_strdup(subject),
        .on_message = on_ready,
        .context = context,
    };
    lio_nats_listener_start(&receiver->listener);
    return &receiver->listener;
}

char *lio_nats_take_received(struct lio_nats_listener *listener, size_t *size)
{
    struct receiver *receiver = (struct receiver *)listener;
    pthread_mutex_lock(&listener->nats->lock);
    char *kept = receiver->kept;
    *size = receiver->size;
    receiver->kept = NULL;
    receiver->size = receiver->capacity = 0;
    pthread_mutex_unlock(&listener->nats->lock);
    return kept;
}
