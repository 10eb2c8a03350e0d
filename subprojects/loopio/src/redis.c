/*
 * Commands and scripts, above the connection. A script goes by its text the first time on each
 * socket, so that it keeps its place among other commands. Only when the server forgets it after
 * that does a call come back with NOSCRIPT, to be sent again behind later ones. On a cluster, where
 * redirections reorder calls anyway, a script always goes by its digest first.
 */
#include "loopio/redis.h"

#include <assert.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mem.h"
#include "redis_cluster.h"
#include "redis_slot.h"

struct script {
    struct script *next;
    const char *text;
    char digest[SHA_DIGEST_LENGTH * 2 + 1];
    uint64_t sent_on; /* the number of the socket that last carried the text */
};

struct lio_redis {
    struct lio_redis_connection *connection; /* one of these two */
    struct lio_redis_cluster *cluster;
    struct script *scripts;
    struct lio_redis_tls tls;
};

static struct script *find_script(struct lio_redis *redis, const char *text)
{
    struct script *script;
    for (script = redis->scripts; script != NULL; script = script->next)
        if (script->text == text)
            return script;

    script = lio_zalloc(sizeof *script);
    *script = (struct script){.next = redis->scripts, .text = text};
    unsigned char digest[SHA_DIGEST_LENGTH];
    lio_check(SHA1((const unsigned char *)text, strlen(text), digest));
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(script->digest + i * 2, 3, "%02x", digest[i]);
    redis->scripts = script;
    return script;
}

static struct lio_redis_call *add_missing_script(void *redis, struct lio_redis_call *call,
                                                 const struct lio_redis_result *result)
{
    if (call->script == NULL || result->status != LIO_REFUSED ||
        strncmp(result->cause, "NOSCRIPT", strlen("NOSCRIPT")) != 0)
        return NULL;
    const struct script *script = find_script(redis, call->script);
    struct lio_redis_arg by_digest[] = {lio_redis_text("EVALSHA"), lio_redis_text(script->digest)};
    struct lio_redis_arg by_text[] = {lio_redis_text("EVAL"), lio_redis_text(script->text)};
    struct lio_redis_args old_head = {by_digest, 2}, head = {by_text, 2};
    return lio_redis_call_with_head(call, old_head, head);
}

static void on_return(void *context, struct lio_redis_call *call,
                      const struct lio_redis_result *result)
{
    struct lio_redis *redis = context;
    struct lio_redis_call *amended = add_missing_script(redis, call, result);
    if (amended == NULL) {
        lio_redis_call_complete(call, result);
        return;
    }
    lio_redis_connection_submit(redis->connection, amended);
    free(call);
}

struct lio_redis *lio_redis_new(struct lio_loop *loop, const struct lio_redis_options *options)
{
    assert(options->address_count > 0);
    struct lio_redis *redis = lio_zalloc(sizeof *redis);
    struct lio_redis_tls *tls = NULL;
    if (options->tls != NULL) {
        tls = &redis->tls;
        tls->context = lio_tls_context_new(options->tls, &tls->failure);
        tls->given_host = lio_strdup(options->addresses->host);
    }
    if (options->cluster)
        redis->cluster = lio_redis_cluster_new(loop, options, tls, add_missing_script, redis);
    else
        redis->connection = lio_redis_connection_new(loop, options, tls, 1, on_return, redis);
    return redis;
}

void lio_redis_free(struct lio_redis *redis)
{
    if (redis->cluster != NULL)
        lio_redis_cluster_free(redis->cluster);
    else
        lio_redis_connection_free(redis->connection);
    for (struct script *script; (script = redis->scripts) != NULL;) {
        redis->scripts = script->next;
        free(script);
    }
    SSL_CTX_free(redis->tls.context);
    free(redis->tls.given_host);
    free(redis);
}

/* Without a key, the call goes to the primary `server`. */
static void submit(struct lio_redis *redis, struct lio_redis_call *call,
                   const struct lio_redis_arg *key, size_t server)
{
    if (redis->cluster == NULL) {
        lio_redis_connection_submit(redis->connection, call);
        return;
    }
    call->slot = key != NULL ? lio_redis_slot(*key) : ~(int)server;
    lio_redis_cluster_submit(redis->cluster, call);
}

void lio_redis_command(struct lio_redis *redis, const struct lio_redis_arg *args, size_t count,
                       lio_redis_fn *done, void *context)
{
    assert(count > 0);
    struct lio_redis_args head = {args, count}, tail = {0};
    submit(redis, lio_redis_call_new(head, tail, done, context), count > 1 ? &args[1] : NULL, 0);
}

void lio_redis_command_to(struct lio_redis *redis, size_t server, const struct lio_redis_arg *args,
                          size_t count, lio_redis_fn *done, void *context)
{
    assert(count > 0);
    struct lio_redis_args head = {args, count}, tail = {0};
    submit(redis, lio_redis_call_new(head, tail, done, context), NULL, server);
}

void lio_redis_command_on(struct lio_redis *redis, uint64_t connection,
                          const struct lio_redis_arg *args, size_t count, lio_redis_fn *done,
                          void *context)
{
    struct lio_redis_args head = {args, count}, tail = {0};
    struct lio_redis_call *call = lio_redis_call_new(head, tail, done, context);
    if (redis->cluster != NULL)
        lio_redis_cluster_submit_on(redis->cluster, connection, call);
    else
        lio_redis_connection_submit(redis->connection, call);
}

void lio_redis_eval(struct lio_redis *redis, const char *script, const struct lio_redis_arg *args,
                    size_t count, size_t key_count, lio_redis_fn *done, void *context)
{
    struct script *known = find_script(redis, script);
    uint64_t socket = redis->cluster != NULL ? 0 : lio_redis_connection_number(redis->connection);
    bool by_digest = socket == 0 || known->sent_on == socket;
    if (!by_digest)
        known->sent_on = socket;

    char keys[sizeof "18446744073709551615"];
    snprintf(keys, sizeof keys, "%zu", key_count);
    struct lio_redis_arg head[] = {
        lio_redis_text(by_digest ? "EVALSHA" : "EVAL"),
        lio_redis_text(by_digest ? known->digest : script),
        lio_redis_text(keys),
    };
    struct lio_redis_call *call = lio_redis_call_new(
        (struct lio_redis_args){head, 3}, (struct lio_redis_args){args, count}, done, context);
    call->script = by_digest ? script : NULL;
    submit(redis, call, key_count > 0 ? args : NULL, 0);
}
