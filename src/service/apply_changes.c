#include "service/apply_changes.h"

void apply_changes(struct process *process, const struct tick *tick)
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

size_t basis_size(const struct process *process)
{
    return process->pulled_capacity / 2 / (size_t)process->cluster.server_count + 1;
}

void apply_basis(struct process *process, int node, const struct tick *tick,
                 const struct tick_basis *basis)
{
    const struct numbers *pulled = &basis->pulled;
    bool whole = pulled->count / 2 < basis_size(process);
    view_add_pulled(process->view, pulled, whole ? 0 : pulled->items[pulled->count - 1]);

    bool shards[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        shards[shard] = process->cluster.node_of_shard[shard] == node;
    view_load_user_states(process->view, shards, &basis->hidden_users);

    cache_forget_all(process->posts);
    cache_forget_all(process->privacy);
    news_add(process->news, &(struct changes){0}, tick->clock, true);
}
