/*
 * The slots are read with CLUSTER SLOTS: at the start, when calls wait for it, and then every
 * second from the nodes in turn. So a client learns of a failover even if the old primary never
 * answers again. MOVED corrects one slot at once.
 */
#include "redis_cluster.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "health.h"
#include "mem.h"
#include "redis_slot.h"

enum {
    NODES_MAX = 1024,
    REFRESH_MS = 1000,
    RETRY_MS = 100,
    REDIRECTIONS_MAX = 16,
    NODE_SHIFT = 40, /* in the number of a connection */
};

struct node {
    struct lio_redis_cluster *cluster;
    char *host;
    int port;
    uint64_t serial;
    struct lio_redis_connection *connection;
    bool is_seed;
    bool is_listed; /* by the last reading of the slots, as a primary or a replica */
};

struct lio_redis_cluster {
    struct lio_loop *loop;
    struct lio_redis_options options; /* for each node; it owns the user and the password */
    const struct lio_redis_tls *tls;
    lio_redis_amend_fn *amend;
    void *context;

    struct node *nodes[NODES_MAX];
    size_t node_count;
    uint64_t nodes_made;
    struct node *slots[LIO_REDIS_SLOTS];
    struct node *primaries[NODES_MAX];
    size_t primary_count;

    struct lio_timer refresh;
    size_t next_to_ask;
    size_t failures; /* of readings, in a row */
    char cause[LIO_CAUSE_SIZE];
    bool closing;

    struct lio_redis_calls unrouted;
    size_t unrouted_count;
    struct lio_task release;
};

static void on_return(void *context, struct lio_redis_call *call,
                      const struct lio_redis_result *result);

static void on_node_state(void *context, const char *cause)
{
    const struct node *node = context;
    const struct lio_redis_options *options = &node->cluster->options;
    char text[LIO_CAUSE_SIZE];
    snprintf(text, sizeof text, "%s:%d: %s", node->host, node->port, cause != NULL ? cause : "");
    if (options->on_state != NULL)
        options->on_state(options->context, cause != NULL ? text : NULL);
}

/* Opens a connection to a node that is new. NULL if there are too many. */
static struct node *node_at(struct lio_redis_cluster *cluster, const char *host, int port)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        if (cluster->nodes[i]->port == port && strcmp(cluster->nodes[i]->host, host) == 0)
            return cluster->nodes[i];
    if (cluster->node_count == NODES_MAX)
        return NULL;

    struct node *node = lio_zalloc(sizeof *node);
    *node =
        (struct node){cluster, lio_strdup(host), port, ++cluster->nodes_made, .is_listed = true};
    struct lio_redis_options options = cluster->options;
    options.addresses = &(struct lio_redis_address){host, port};
    options.on_state = on_node_state;
    options.context = node;
    node->connection = lio_redis_connection_new(cluster->loop, &options, cluster->tls,
                                                node->serial << NODE_SHIFT, on_return, node);
    return cluster->nodes[cluster->node_count++] = node;
}

/* A node that does not know its own address gives none, and is where it was asked. */
static struct node *node_named_by(const struct node *teller, const char *host, int port)
{
    return node_at(teller->cluster, host != NULL && *host != '\0' ? host : teller->host, port);
}

static void node_free(struct node *node)
{
    lio_redis_connection_free(node->connection);
    free(node->host);
    free(node);
}

/* Routing. ------------------------------------------------------------------------------------- */

static struct node *node_for(const struct lio_redis_cluster *cluster, int slot)
{
    if (cluster->closing)
        return NULL;
    if (slot >= 0)
        return cluster->slots[slot];
    int primary = ~slot;
    return (size_t)primary < cluster->primary_count ? cluster->primaries[primary] : NULL;
}

static void release(void *context)
{
    struct lio_redis_cluster *cluster = context;
    struct lio_redis_calls calls = STAILQ_HEAD_INITIALIZER(calls);
    STAILQ_CONCAT(&calls, &cluster->unrouted);
    cluster->unrouted_count = 0;
    for (struct lio_redis_call *call; (call = lio_redis_calls_pop(&calls)) != NULL;) {
        const struct node *node = node_for(cluster, call->slot);
        if (node != NULL)
            lio_redis_connection_submit(node->connection, call);
        else
            lio_redis_call_complete(call, &(struct lio_redis_result){.status = LIO_UNAVAILABLE,
                                                                     .cause = cluster->cause});
    }
}

/* Until some seed has answered, or each has failed. */
static bool is_starting(const struct lio_redis_cluster *cluster)
{
    return cluster->primary_count == 0 && cluster->failures < cluster->node_count;
}

void lio_redis_cluster_submit(struct lio_redis_cluster *cluster, struct lio_redis_call *call)
{
    const struct node *node = node_for(cluster, call->slot);
    if (node != NULL && cluster->unrouted_count == 0) {
        lio_redis_connection_submit(node->connection, call);
        return;
    }
    STAILQ_INSERT_TAIL(&cluster->unrouted, call, link);
    if (++cluster->unrouted_count > cluster->options.max_waiting || !is_starting(cluster))
        lio_defer(cluster->loop, &cluster->release, release, cluster);
}

void lio_redis_cluster_submit_on(struct lio_redis_cluster *cluster, uint64_t connection,
                                 struct lio_redis_call *call)
{
    call->slot = ~NODES_MAX; /* which no node serves */
    for (size_t i = 0; i < cluster->node_count && !cluster->closing; i++) {
        if (cluster->nodes[i]->serial == connection >> NODE_SHIFT) {
            lio_redis_connection_submit(cluster->nodes[i]->connection, call);
            return;
        }
    }
    lio_redis_cluster_submit(cluster, call);
}

static void ignore(void *context, const struct lio_redis_result *result)
{
    (void)context;
    (void)result;
}

static void send_words(const struct node *node, const char *first, const char *second,
                       lio_redis_fn *done, void *context)
{
    struct lio_redis_arg words[] = {lio_redis_text(first), lio_redis_text(second ? second : "")};
    struct lio_redis_args head = {words, second != NULL ? 2 : 1};
    lio_redis_connection_submit(
        node->connection, lio_redis_call_new(head, (struct lio_redis_args){0}, done, context));
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Follows "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". False for any other refusal. */
static bool redirect(const struct node *from, struct lio_redis_call *call, const char *refusal)
{
    bool asks = starts_with(refusal, "ASK ");
    if ((!asks && !starts_with(refusal, "MOVED ")) || call->slot < 0 ||
        ++call->redirections > REDIRECTIONS_MAX)
        return false;
    char host[LIO_CAUSE_SIZE];
    snprintf(host, sizeof host, "%s", strrchr(refusal, ' ') + 1);
    char *colon = strrchr(host, ':');
    if (colon == NULL)
        return false;
    *colon = '\0';
    struct node *node = node_named_by(from, host, (int)strtol(colon + 1, NULL, 10));
    if (node == NULL)
        return false;
    if (asks) {
        send_words(node, "ASKING", NULL, ignore, NULL);
    } else {
        from->cluster->slots[call->slot] = node;
        node->is_listed = true;
    }
    lio_redis_connection_submit(node->connection, call);
    return true;
}

static void on_return(void *context, struct lio_redis_call *call,
                      const struct lio_redis_result *result)
{
    const struct node *node = context;
    struct lio_redis_cluster *cluster = node->cluster;
    bool refused = result->status == LIO_REFUSED && !cluster->closing;
    if (refused && redirect(node, call, result->cause))
        return;
    struct lio_redis_call *amended =
        refused ? cluster->amend(cluster->context, call, result) : NULL;
    if (amended != NULL) {
        lio_redis_cluster_submit(cluster, amended);
        free(call);
        return;
    }
    struct lio_redis_result told = *result;
    told.servers = cluster->primary_count;
    if (refused && starts_with(result->cause, "CLUSTERDOWN"))
        told.status = LIO_UNAVAILABLE;
    lio_redis_call_complete(call, &told);
}

/* Reading the slots. --------------------------------------------------------------------------- */

static bool is_array(const redisReply *reply, size_t least)
{
    return reply->type == REDIS_REPLY_ARRAY && reply->elements >= least;
}

static void add_primary(struct lio_redis_cluster *cluster, struct node *node)
{
    for (size_t i = 0; i < cluster->primary_count; i++)
        if (cluster->primaries[i] == node)
            return;
    cluster->primaries[cluster->primary_count++] = node;
}

/* A range is its first and last slot, then the address of its primary and of each replica. */
static void take_range(const struct node *teller, const redisReply *range)
{
    struct lio_redis_cluster *cluster = teller->cluster;
    for (size_t i = 2; i < range->elements && is_array(range->element[i], 2); i++) {
        redisReply **address = range->element[i]->element;
        struct node *node = node_named_by(teller, address[0]->str, (int)address[1]->integer);
        if (node == NULL)
            continue;
        node->is_listed = true;
        if (i > 2)
            continue;
        add_primary(cluster, node);
        for (long long slot = range->element[0]->integer;
             slot >= 0 && slot <= range->element[1]->integer && slot < LIO_REDIS_SLOTS; slot++)
            cluster->slots[slot] = node;
    }
}

static void take_slots(const struct node *teller, const redisReply *ranges)
{
    struct lio_redis_cluster *cluster = teller->cluster;
    memset((void *)cluster->slots, 0, sizeof cluster->slots);
    cluster->primary_count = 0;
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->is_listed = false;
    for (size_t i = 0; i < ranges->elements; i++)
        if (is_array(ranges->element[i], 3))
            take_range(teller, ranges->element[i]);
}

static void refresh(void *context);

static void on_slots(void *context, const struct lio_redis_result *result)
{
    const struct node *node = context;
    struct lio_redis_cluster *cluster = node->cluster;
    if (cluster->closing)
        return;
    bool told = result->status == LIO_OK && is_array(result->reply, 1);
    if (told)
        take_slots(node, result->reply);
    lio_cause_copy(cluster->cause, result->status == LIO_OK
                                       ? "no node of the cluster serves this key"
                                       : result->cause);
    cluster->failures = told ? 0 : cluster->failures + 1;
    if (!is_starting(cluster))
        lio_defer(cluster->loop, &cluster->release, release, cluster);
    uint64_t pause_ms = told ? REFRESH_MS : cluster->failures < cluster->node_count ? 0 : RETRY_MS;
    lio_timer_start(cluster->loop, &cluster->refresh, pause_ms, refresh, cluster);
}

static void drop_departed_nodes(struct lio_redis_cluster *cluster)
{
    size_t kept = 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        struct node *node = cluster->nodes[i];
        if (node->is_seed || node->is_listed || !lio_redis_connection_is_idle(node->connection))
            cluster->nodes[kept++] = node;
        else
            node_free(node);
    }
    assert(kept > 0); /* the seeds stay */
    cluster->node_count = kept;
}

static void refresh(void *context)
{
    struct lio_redis_cluster *cluster = context;
    drop_departed_nodes(cluster);
    if (cluster->next_to_ask >= cluster->node_count)
        cluster->next_to_ask = 0;
    struct node *node = cluster->nodes[cluster->next_to_ask++];
    send_words(node, "CLUSTER", "SLOTS", on_slots, node);
}

struct lio_redis_cluster *lio_redis_cluster_new(struct lio_loop *loop,
                                                const struct lio_redis_options *options,
                                                const struct lio_redis_tls *tls,
                                                lio_redis_amend_fn *amend, void *context)
{
    struct lio_redis_cluster *cluster = lio_zalloc(sizeof *cluster);
    cluster->loop = loop;
    cluster->options = *options;
    cluster->options.user = lio_strdup(options->user);
    cluster->options.password = lio_strdup(options->password);
    cluster->tls = tls;
    cluster->amend = amend;
    cluster->context = context;
    lio_cause_copy(cluster->cause, "no node of the cluster has answered yet");
    STAILQ_INIT(&cluster->unrouted);
    for (size_t i = 0; i < options->address_count && i < NODES_MAX; i++)
        node_at(cluster, options->addresses[i].host, options->addresses[i].port)->is_seed = true;
    lio_timer_start(loop, &cluster->refresh, 0, refresh, cluster);
    return cluster;
}

void lio_redis_cluster_free(struct lio_redis_cluster *cluster)
{
    cluster->closing = true;
    lio_cause_copy(cluster->cause, "the client is closing");
    lio_timer_stop(cluster->loop, &cluster->refresh);
    while (cluster->node_count > 0)
        node_free(cluster->nodes[--cluster->node_count]);
    while (cluster->unrouted_count > 0)
        release(cluster);
    lio_task_cancel(cluster->loop, &cluster->release);
    free((void *)cluster->options.user);
    free((void *)cluster->options.password);
    free(cluster);
}
