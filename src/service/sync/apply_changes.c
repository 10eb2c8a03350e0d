#include "service/sync/apply_changes.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "feed/source.h"
#include "service/context/cached_state.h"
#include "service/context/rendered_post.h"

enum {
    RECOUNTS_MAX = 2048 /* from one tick, so that they leave room in the change ring */
};

static void add_post(struct numbers *posts, int64_t source, int64_t id)
{
    numbers_add(posts, source);
    numbers_add(posts, id);
}

void apply_changes(struct process *process, const struct cluster *cluster, const struct tick *tick)
{
    struct numbers pulled = {0};
    struct numbers recent = {0};
    for (size_t i = 0; i < tick->changes.count; i++) {
        const struct change *change = &tick->changes.items[i];
        if ((int)change->kind >= CHANGE_OF_PARTS)
            cache_invalidate(process->posts, key_of_part((int)change->kind, change->user));
        switch (change->kind) {
        case CHANGE_PULLED:
        case CHANGE_PUSHED:
            add_post(&recent, change->user, change->post);
            add_post(&recent, SOURCE_PUBLIC, change->post);
            if (change->kind == CHANGE_PULLED)
                add_post(&pulled, change->user, change->post);
            break;
        case CHANGE_SOURCE_POST:
            add_post(&recent, change->user, change->post);
            add_post(&pulled, change->user, change->post);
            break;
        case CHANGE_QUOTE:
            add_post(&recent, change->user, change->post);
            break;
        case CHANGE_IMPORTED:
            view_restart_recent(process->view, tick->clock);
            break;
        case CHANGE_RELATIONS:
        case CHANGE_AUTHOR_LOST:
            cache_invalidate(process->accounts, key_of_blocks(change->user));
            break;
        case CHANGE_BODY:
            cache_invalidate(process->posts, change->post);
            break;
        case CHANGE_RELEASED:
            cache_invalidate(process->posts, change->post);
            view_note_release(process->view, tick->clock);
            break;
        case CHANGE_ACCOUNT_STATUS:
        case CHANGE_RESTRICTED:
            /* The log of a shard's last server may be read after the snapshot of its new one. */
            if (cluster->node_of_shard[shard_of_user(change->user)] == tick->node)
                view_set_user_state(process->view, change->user, (enum user_state)change->post);
            cache_invalidate(process->accounts, change->user);
            cache_invalidate(process->reader_states, change->user); /* an erasure empties it */
            break;
        case CHANGE_SEVERAL:
        case CHANGE_PENDING: /* see apply_pending() */
        case CHANGE_COUNTS:
        case CHANGE_UNLISTED:
        case CHANGE_SOURCE_BODY:
            break; /* these are only for streams */
        }
    }
    if (pulled.count > 0)
        view_add_pulled(process->view, &pulled, 0);
    if (recent.count > 0)
        view_add_recent(process->view, &recent);
    numbers_fini(&pulled);
    numbers_fini(&recent);
    change_ring_add(process->change_ring, &tick->changes, tick->clock, false);
}

/* Returns the numbers of the next post. */
static const int64_t *apply_share(struct process *process, const int64_t *numbers, int64_t node,
                                  int64_t map_version)
{
    int64_t post = numbers[0];
    struct subtotal subtotal = {node, {numbers[1], numbers[2], numbers[3]}};
    size_t count = (size_t)numbers[4];
    struct tally *tallies = count > 0 ? mem_new_array(count, sizeof *tallies) : NULL;
    numbers += 5;
    for (size_t i = 0; i < count; i++, numbers += 2)
        tallies[i] = (struct tally){node, numbers[0], numbers[1]};
    rendered_post_update(process->posts, post,
                         &(struct subtotals){&subtotal, 1, map_version, false, tallies, count});
    if (process->has_previews)
        cache_invalidate(process->posts, key_of_preview(post));
    free(tallies);
    return numbers;
}

void apply_pending(struct process *process, const struct tick *tick, int64_t map_version)
{
    const struct numbers *subtotals = &tick->subtotals;
    struct change recounts[RECOUNTS_MAX];
    size_t count = 0;
    for (const int64_t *at = subtotals->items;
         (size_t)(at - subtotals->items) < subtotals->count;) {
        if (count < RECOUNTS_MAX) {
            recounts[count] =
                (struct change){CHANGE_COUNTS, .post = count + 1 < RECOUNTS_MAX ? at[0] : 0};
            count++;
        }
        at = apply_share(process, at, tick->node, map_version);
    }
    if (count > 0)
        change_ring_add(process->change_ring, &(struct changes){recounts, count}, 0, false);
    const int64_t *changes = tick->reader_changes.items;
    for (size_t i = 0; i < tick->reader_changes.count; i += 3)
        cached_state_update(process->reader_states, changes[i],
                            (struct reader_change){changes[i + 1], changes[i + 2]});
}

void apply_invalidation(struct process *process, const struct tick *tick)
{
    view_restart_recent(process->view, tick->clock);
    cache_invalidate_all(process->posts);
    cache_invalidate_all(process->accounts);
    cache_invalidate_all(process->reader_states);
}

void apply_gap(struct process *process, const struct tick *tick)
{
    apply_invalidation(process, tick);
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

    /* A server that has left the map may have logged posts that this process never read. */
    view_restart_recent(process->view, tick->clock);
    view_note_release(process->view, snapshot->last_release);

    bool shards[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        shards[shard] = cluster->node_of_shard[shard] == tick->node;
    view_load_user_states(process->view, shards, &snapshot->user_states);
}

static void warn_of_ignored_settings(const struct process *process,
                                     const struct live_settings *live)
{
    struct buf lines = {0};
    live_settings_list_ignored(&process->settings->live, live, &lines);
    if (lines.size > 0)
        log_warn("some settings are not in force", "cause", lines.data);
    buf_fini(&lines);
}

void apply_settings(const struct process *process, const struct tick *tick,
                    struct view_state *state)
{
    struct error error;
    if (live_settings_from_json(&state->live, tick->settings, &error))
        log_info("applied the live settings", "version", LOG_NUMBER(tick->settings_version),
                 "values", tick->settings);
    else
        log_error("cannot apply the live settings", "cause", error.detail);
    if (state->settings_version == 0)
        warn_of_ignored_settings(process, &state->live);
    state->settings_version = tick->settings_version;
}
