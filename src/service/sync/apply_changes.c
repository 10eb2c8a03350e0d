#include "service/sync/apply_changes.h"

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
        case CHANGE_COUNTS:
            cache_forget(process->posts, change->post);
            break;
        case CHANGE_STANDING:
            /* The log of a shard's last server may be read after the basis of its new one. */
            if (cluster->node_of_shard[shard_of_user(change->user)] == tick->node)
                view_set_user_state(process->view, change->user, (enum user_state)change->post);
            cache_forget(process->privacy, change->user);
            break;
        case CHANGE_PUSHED:
        case CHANGE_RELATIONS:
            break; /* these are only for streams */
        }
    }
    if (pulled.count > 0)
        view_add_pulled(process->view, &pulled, 0);
    numbers_fini(&pulled);
    news_add(process->news, &tick->changes, tick->clock, false);
}

void apply_gap(struct process *process, const struct tick *tick)
{
    cache_forget_all(process->posts);
    cache_forget_all(process->privacy);
    news_add(process->news, &(struct changes){0}, tick->clock, true);
}

size_t basis_size(const struct process *process, const struct cluster *cluster)
{
    return process->pulled_capacity / 2 / (size_t)cluster_server_count(cluster) + 1;
}

void apply_basis(struct process *process, const struct cluster *cluster, const struct tick *tick,
                 const struct tick_basis *basis)
{
    const struct numbers *pulled = &basis->pulled;
    bool whole = pulled->count / 2 < basis_size(process, cluster);
    view_add_pulled(process->view, pulled, whole ? 0 : pulled->items[pulled->count - 1]);

    bool shards[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        shards[shard] = cluster->node_of_shard[shard] == tick->node;
    view_load_user_states(process->view, shards, &basis->user_states);
}
