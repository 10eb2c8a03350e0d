#include "messages/signals.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"

/* A signal is these numbers, then its keys, and then its name. */
enum {
    AT_NAMESPACE,
    AT_KIND,
    AT_SUBJECT,
    AT_UNTIL,
    AT_KEY_COUNT,
    AT_NAME_SIZE,
    HEAD_NUMBERS,

    UNSENT_MAX = 256 * 1024, /* well below the size of a NATS message */
};

LIST_HEAD(listeners, signal_listener);

struct switchboard {
    struct service *service;
    struct buf unsent;
    struct lio_task sending;
    struct lio_nats_listener *receiver;
    struct map listeners;
};

static void send_all(void *context)
{
    struct switchboard *board = context;
    if (board->unsent.size > 0)
        bus_signal(board->service->process->bus, &board->unsent);
    board->unsent.size = 0;
}

static void switchboard_fini(void *state)
{
    struct switchboard *board = state;
    lio_task_cancel(board->service->loop, &board->sending);
    send_all(board);
    if (board->receiver != NULL)
        lio_nats_listener_free(board->receiver);
    buf_fini(&board->unsent);
    map_fini(&board->listeners);
}

static struct switchboard *switchboard_of(struct service *service)
{
    static const struct local_kind kind = {sizeof(struct switchboard), NULL, switchboard_fini};
    struct switchboard *board = service_local(service, &kind);
    board->service = service;
    return board;
}

void signal_send(struct service *service, const struct signal *signal, const struct numbers *keys)
{
    struct switchboard *board = switchboard_of(service);
    size_t name_size = strlen(signal->name);
    int64_t head[HEAD_NUMBERS] = {
        service->process->namespace, signal->kind,      signal->subject, signal->until_ms,
        (int64_t)keys->count,        (int64_t)name_size};
    for (size_t i = 0; i < HEAD_NUMBERS + keys->count; i++)
        buf_add_be64(&board->unsent, i < HEAD_NUMBERS ? head[i] : keys->items[i - HEAD_NUMBERS]);
    buf_add(&board->unsent, signal->name, name_size);
    if (board->unsent.size >= UNSENT_MAX)
        send_all(board);
    lio_defer(service->loop, &board->sending, send_all, board);
}

static uint64_t number_at(const char *bytes, size_t index)
{
    return (uint64_t)be64_load(bytes + index * sizeof(int64_t));
}

/* Returns the size of the first signal, or 0 if there is no whole one. */
static size_t pass_on(const struct switchboard *board, const char *bytes, size_t size)
{
    size_t numbers = size / sizeof(int64_t);
    if (numbers < HEAD_NUMBERS || number_at(bytes, AT_KEY_COUNT) > numbers - HEAD_NUMBERS)
        return 0;
    numbers = HEAD_NUMBERS + number_at(bytes, AT_KEY_COUNT);
    size_t name_at = numbers * sizeof(int64_t);
    size_t name_size = number_at(bytes, AT_NAME_SIZE);
    if (name_size > USER_NAME_MAX || name_size > size - name_at)
        return 0;

    struct signal signal = {(enum signal_kind)number_at(bytes, AT_KIND),
                            (int64_t)number_at(bytes, AT_SUBJECT),
                            .until_ms = (int64_t)number_at(bytes, AT_UNTIL)};
    memcpy(signal.name, bytes + name_at, name_size);
    bool is_ours = (int64_t)number_at(bytes, AT_NAMESPACE) == board->service->process->namespace;
    for (size_t i = HEAD_NUMBERS; is_ours && i < numbers; i++) {
        const struct listeners *all = map_get(&board->listeners, (int64_t)number_at(bytes, i));
        for (struct signal_listener *each = all != NULL ? LIST_FIRST(all) : NULL; each != NULL;
             each = LIST_NEXT(each, link))
            each->hear(each->context, &signal);
    }
    return name_at + name_size;
}

static void receive(void *context)
{
    struct switchboard *board = context;
    size_t size;
    char *bytes = lio_nats_take_received(board->receiver, &size);
    for (size_t at = 0, taken = 1; at < size && taken > 0; at += taken)
        taken = pass_on(board, bytes + at, size - at);
    free(bytes);
}

void signals_listen(struct service *service, struct signal_listener *listener)
{
    struct switchboard *board = switchboard_of(service);
    if (board->receiver == NULL)
        board->receiver =
            bus_listen_for_signals(service->process->bus, service->loop, receive, board);
    struct listeners *all = map_get(&board->listeners, listener->key);
    if (all == NULL)
        map_set(&board->listeners, listener->key, all = mem_new(sizeof *all));
    LIST_INSERT_HEAD(all, listener, link);
}

void signals_unlisten(struct service *service, struct signal_listener *listener)
{
    struct map *listeners = &switchboard_of(service)->listeners;
    LIST_REMOVE(listener, link);
    if (LIST_EMPTY((struct listeners *)map_get(listeners, listener->key)))
        free(map_remove(listeners, listener->key));
}
