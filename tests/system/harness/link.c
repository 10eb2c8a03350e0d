/*
 * The threads of link.py's relays. In Python they would wait for its lock behind the test's
 * clients, and on a busy machine every link would seem broken at once.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    THERE,
    BACK,
    PIECE_SIZE = 1 << 20,
};

/* link.py has the same fields. */
struct link_state {
    int target;
    int delay_us; /* for each piece */
    bool is_cut;
    bool is_silent[2];
};

struct connection {
    LIST_ENTRY(connection) entry;
    struct link *link;
    int sources[2]; /* by direction: the client's socket, and the server's */
};

/* It is never freed, since its threads end in their own time. */
struct link {
    int listener;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct link_state state;
    LIST_HEAD(, connection) open;
    int passed;
};

struct link *link_new(int listener, const struct link_state *state);
void link_change(struct link *link, const struct link_state *state);
int link_passed(struct link *link);

static pthread_t start(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        errx(1, "a relay cannot start a thread");
    return thread;
}

static struct link_state state_of(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    struct link_state state = link->state;
    pthread_mutex_unlock(&link->lock);
    return state;
}

static void await_flow(struct link *link, int direction)
{
    pthread_mutex_lock(&link->lock);
    while (link->state.is_silent[direction])
        pthread_cond_wait(&link->changed, &link->lock);
    pthread_mutex_unlock(&link->lock);
}

static void pass(const struct connection *connection, int direction)
{
    char piece[PIECE_SIZE];
    int sink = connection->sources[!direction];
    setsockopt(sink, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (ssize_t size; (size = recv(connection->sources[direction], piece, sizeof piece, 0)) > 0;) {
        int delay_us = state_of(connection->link).delay_us;
        if (delay_us > 0)
            usleep((useconds_t)delay_us);
        await_flow(connection->link, direction);
        if (send(sink, piece, (size_t)size, MSG_NOSIGNAL) != size)
            break;
    }
    await_flow(connection->link, direction);
    shutdown(sink, SHUT_RDWR);
}

static void *pass_there(void *connection)
{
    pass(connection, THERE);
    return NULL;
}

static bool dial(struct connection *connection)
{
    struct link *link = connection->link;
    struct link_state state = state_of(link);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)state.target),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (state.is_cut ||
        connect(connection->sources[BACK], (struct sockaddr *)&address, sizeof address) != 0)
        return false;
    pthread_mutex_lock(&link->lock);
    bool is_open = !link->state.is_cut;
    if (is_open)
        LIST_INSERT_HEAD(&link->open, connection, entry);
    link->passed += is_open;
    pthread_mutex_unlock(&link->lock);
    return is_open;
}

static void *serve(void *context)
{
    struct connection *connection = context;
    if (dial(connection)) {
        pthread_t there = start(pass_there, connection);
        pass(connection, BACK);
        pthread_join(there, NULL);
        pthread_mutex_lock(&connection->link->lock);
        LIST_REMOVE(connection, entry);
        pthread_mutex_unlock(&connection->link->lock);
    }
    close(connection->sources[THERE]);
    close(connection->sources[BACK]);
    free(connection);
    return NULL;
}

static void *accept_all(void *context)
{
    struct link *link = context;
    for (int client; (client = accept4(link->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection *connection = malloc(sizeof *connection);
        int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connection == NULL || server < 0)
            err(1, "a relay cannot take a connection");
        *connection = (struct connection){.link = link, .sources = {client, server}};
        pthread_detach(start(serve, connection));
    }
    close(link->listener);
    return NULL;
}

/* It takes over `listener`, and serves it until that is shut down. */
struct link *link_new(int listener, const struct link_state *state)
{
    struct link *link = malloc(sizeof *link);
    if (link == NULL)
        err(1, "cannot make a relay");
    *link = (struct link){listener, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          .state = *state};
    pthread_detach(start(accept_all, link));
    return link;
}

void link_change(struct link *link, const struct link_state *state)
{
    pthread_mutex_lock(&link->lock);
    link->state = *state;
    struct connection *connection;
    LIST_FOREACH(connection, &link->open, entry)
    for (int direction = THERE; state->is_cut && direction <= BACK; direction++)
        shutdown(connection->sources[direction], SHUT_RDWR);
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

int link_passed(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    int passed = link->passed;
    pthread_mutex_unlock(&link->lock);
    return passed;
}
