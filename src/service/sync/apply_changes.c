#include "service/sync/apply_changes.h"

#include "service/context/cached_state.h"
#include "service/context/rendered_post.h"

void apply_changes(struct process *process, const struct cluster *cluster, const struct tick *tick)
{
    struct numbers pulled = {0};
    for (size_t i = 0; i < tick->changes.count; i++) {
        const struct change *change = &tick->changes.items[i];
        switch (change->kind) {
        case CHANGE_PULLED:
            numbers_add(&pulled, change->user);
            numbers_add(&pulled, change->post);
            break;
        case CHANGE_BODY:
            cache_invalidate(process->posts, change->post);
            break;
        case CHANGE_ACCOUNT_STATUS:
        case CHANGE_RESTRICTED:
            /* The log of a shard's last server may be read after the snapshot of its new one. */
            if (cluster->node_of_shard[shard_of_user(change->user)] == tick->node)
                view_set_user_state(process->view, change->user, (enum user_state)change->post);
            cache_invalidate(process->privacy, change->user);
            cache_invalidate(process->reader_states, change->user); /* an erasure empties it */
            break;
        case CHANGE_PENDING: /* see apply_pending() */
        case CHANGE_PUSHED:
        case CHANGE_RELATIONS:
        case CHANGE_AUTHOR_LOST:
            break; /* these are only for streams */
        }
    }
    if (pulled.count > 0)
        view_add_pulled(process->view, &pulled, 0);
    numbers_fini(&pulled);
    change_ring_add(process->change_ring, &tick->changes, tick->clock, false);
}

void apply_pending(struct process *process, const struct tick *tick, int64_t map_version)
{
    const int64_t *subtotals = tick->subtotals.items;
    for (size_t i = 0; i < tick->subtotals.count; i += 4) {
        struct subtotal subtotal = {tick->node,
                                    {subtotals[i + 1], subtotals[i + 2], subtotals[i + 3]}};
        rendered_post_update(process->posts, subtotals[i], &subtotal, map_version);
    }
    const int64_t *changes = tick->reader_changes.items;
    for (size_t i = 0; i < tick->reader_changes.count; i += 3)
        cached_state_update(process->reader_states, changes[i],
                            (struct reader_change){changes[i + 1], changes[i + 2]});
}

void apply_invalidation(struct process *process)
{
    cache_invalidate_all(process->posts);
    cache_invalidate_all(process->privacy);
    cache_invalidate_all(process->reader_states);
}

void apply_gap(struct process *process, const struct tick *tick)
{
    apply_invalidation(process);
    change_ring_add(process->change_ring, &(struct changes){0}, tick->clock, true);
}

size_t snapshot_size(const struct process *process, const struct cluster *cluster)
{
    return process->pulled_capacity / 2 / (size_t)cluster_server_count(cluster) + 1;
}

void apply_snapshot(struct process *process, const struct cluster *cluster, const struct tick *tick,
                    const struct tick_snapshot *snapshot)
{
    const struct numbers *pulled = &snapshot->pulled;
    bool whole = pulled->count / 2 < snapshot_size(process, cluster);
    view_add_pulled(process->view, pulled, whole ? 0 : pulled->items[pulled->count - 1]);

    bool shards[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        shards[shard] = cluster->node_of_shard[shard] == tick->node;
    view_load_user_states(process->view, shards, &snapshot->user_states);
}
