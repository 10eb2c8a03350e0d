/* An installation's identity, its servers and its shard map. */
#pragma once

#include "base/settings.h"
#include "feed/shard.h"
#include "feed/user.h"

enum {
    STORE_HOME = 0, /* the server that also holds what has no shard */
};

struct cluster_server {
    char *name; /* NULL where there is no server: a retired one leaves a gap */
    char *conninfo;
    int64_t weight;
};

/* Owns its strings. Zero is an empty one. */
struct cluster {
    int64_t id;
    uint8_t hash_key[USER_HASH_KEY_SIZE];
    int64_t map_version;                        /* 0 without a map */
    int node_count;                             /* the highest node, plus one */
    struct cluster_server servers[SERVERS_MAX]; /* by node */
    uint8_t node_of_shard[SHARD_COUNT];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared here */
#define CLUSTER_FOREACH_NODE(node, cluster) \
    for (int node = 0; (node) < (cluster)->node_count; (node) = cluster_next_node(cluster, node))
/* NOLINTEND(bugprone-macro-parentheses) */

int cluster_next_node(const struct cluster *cluster, int node);
bool cluster_has_node(const struct cluster *cluster, int node);
int cluster_server_count(const struct cluster *cluster);
int cluster_shard_count(const struct cluster *cluster, int node);

/* -1 if no server has this name. */
int cluster_find_node(const struct cluster *cluster, const char *name);

void cluster_set_server(struct cluster *cluster, int node, const char *name, const char *conninfo);

/* Without a map: node N is line N of [servers]. */
void cluster_init_from_settings(struct cluster *cluster, const struct settings *settings);

/* Replaces what `to` holds. */
void cluster_copy(struct cluster *to, const struct cluster *from);
void cluster_fini(struct cluster *cluster);

/* Fails unless `version` is this program's. `server` may be NULL, for one that has no name. */
bool cluster_check_schema(const char *server, int64_t version, struct error *error);
