/*
 * Finds out the server's half of the cache generation. A script cannot, since hosted Redis refuses
 * INFO there. So it is asked on the connection that serves the key, and holds for that connection
 * alone.
 */
#include <stdlib.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cache/timelines_private.h"

struct learning {
    struct timeline_read *read;
    lio_fn *then;
    uint64_t hash;
    bool is_identified;
    int unanswered;
    struct error failure;
};

/* The first two change with a restart or a failover. The third rises when a slot comes, which may
 * come back from a node that has lost writes. */
static const char *const fields[] = {"\nrun_id:", "\nmaster_replid:", "\ncluster_my_epoch:"};

struct known_generation *generation_known_for(const struct timeline_read *read)
{
    return &read->timelines->generations[read->timelines->is_cluster ? tag_of(read->user) : 0];
}

static bool is_fresh(const struct known_generation *known, uint64_t connection)
{
    return known->connection == connection &&
           clock_steady_us() - known->learned_us <= GENERATION_FRESH_US;
}

bool generation_is_fresh(const struct timeline_read *read)
{
    struct known_generation *known = generation_known_for(read);
    for (size_t tag = 0; tag < HASH_TAGS && !is_fresh(known, read->connection); tag++)
        if (is_fresh(&read->timelines->generations[tag], read->connection))
            *known = read->timelines->generations[tag];
    return is_fresh(known, read->connection);
}

static void take_fields(struct learning *learning, const char *info)
{
    for (size_t i = 0; info != NULL && i < ARRAY_SIZE(fields); i++) {
        const char *field = strstr(info, fields[i]);
        if (field != NULL)
            learning->hash ^= XXH3_64bits(field, strcspn(field, "\r"));
        learning->is_identified |= field != NULL && i < 2;
    }
}

static void on_info(void *context, const struct lio_redis_result *result)
{
    struct learning *learning = context;
    struct timeline_read *read = learning->read;
    error_keep_first(&learning->failure, timelines_explain(&(struct error){0}, result));
    if (result->status == LIO_OK)
        take_fields(learning, result->reply->str);
    if (--learning->unanswered > 0)
        return;
    if (!learning->is_identified)
        error_keep_first(&learning->failure,
                         ERROR(STATUS_REFUSED, "Redis: INFO has no run_id and no master_replid"));
    if (learning->failure.status != STATUS_OK) {
        read->done(read->context, &learning->failure);
    } else {
        *generation_known_for(read) =
            (struct known_generation){read->connection, (int64_t)learning->hash, clock_steady_us()};
        learning->then(read);
    }
    free(learning);
}

void generation_learn(struct timeline_read *read, lio_fn *then)
{
    static const struct lio_redis_arg cluster_info[] = {{"CLUSTER", 7}, {"INFO", 4}};
    struct timelines *timelines = read->timelines;
    struct learning *learning = mem_new(sizeof *learning);
    *learning = (struct learning){read, then, .unanswered = 1 + timelines->is_cluster};
    read->round_trips++;
    lio_redis_command_on(timelines->redis, read->connection, cluster_info + 1, 1, on_info,
                         learning);
    if (timelines->is_cluster)
        lio_redis_command_on(timelines->redis, read->connection, cluster_info, 2, on_info,
                             learning);
}
