/* The keys go first, since they decide each post's id for good; then the links, then the bodies. */
#include "feedctl/import/post_batch.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/bodies.h"
#include "store/data/posts.h"
#include "store/data/users.h"

void post_ref_resolve(struct ctl *ctl, const struct post_ref *ref, int64_t *id, struct join *join)
{
    *id = ref->id;
    if (ref->key[0] != '\0')
        posts_find_key(ctl->ops.store, ops_user(&ctl->ops, ref->author).number, ref->key, id,
                       join_done, join_add(join));
}

enum reach {
    AT_HOME,
    EVERYWHERE,
};

static bool run_step(struct ctl *ctl, struct import_posts *batch, import_step_fn *step,
                     enum reach reach, struct error *error)
{
    struct calls calls;
    calls_init(&calls);
    STORE_FOREACH_NODE (node, ctl->ops.store)
        if (reach == EVERYWHERE || node == STORE_HOME)
            step(ctl->ops.store, node, batch, join_done, join_add(&calls.join));
    if (!calls_wait(ctl->ops.loop, &calls, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->items[i].state == IMPORT_COLLIDES) {
            user_collision(error, batch->items[i].author.name);
            return false;
        }
    }
    return true;
}

struct id_holder {
    struct post post;
    struct profile author;
};

/* A post that is stored under its given id has no need of a key, unless an erasure took it away. */
static bool judge_given_id(struct import_post *post, const struct id_holder *holder,
                           struct error *error)
{
    post->restores = post->given_id < holder->author.erased_at;
    if (post->state != IMPORT_UNKNOWN || holder->post.id == 0)
        return true;
    if (holder->post.author != post->author.number)
        return error_set(error, STATUS_CONFLICT,
                         "the id %jd is another author's post here; take the id out of its line",
                         (intmax_t)post->given_id);
    post->id = post->given_id;
    if (!post_is_deleted(&holder->post))
        post->state = IMPORT_KNOWN;
    else if (!post->restores)
        post->state = IMPORT_DELETED;
    return true;
}

static bool check_given_ids(struct ctl *ctl, struct import_posts *batch, struct error *error)
{
    struct id_holder *holders = mem_new_array(batch->count, sizeof *holders);
    struct calls calls;
    calls_init(&calls);
    for (size_t i = 0; i < batch->count; i++) {
        const struct import_post *post = &batch->items[i];
        if (post->given_id == 0)
            continue;
        bodies_load(ctl->ops.store, post->given_id, &holders[i].post, join_done,
                    join_add(&calls.join));
        users_load_profile(ctl->ops.store, post->author.number, &holders[i].author, join_done,
                           join_add(&calls.join));
    }
    bool valid = calls_wait(ctl->ops.loop, &calls, error);
    for (size_t i = 0; i < batch->count; i++) {
        valid = valid && judge_given_id(&batch->items[i], &holders[i], error);
        post_fini(&holders[i].post);
    }
    free(holders);
    return valid;
}

static bool add_links(struct ctl *ctl, struct import_posts *batch, struct error *error)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->items[i].content.reply_to != 0 || batch->items[i].content.repost_of != 0)
            return run_step(ctl, batch, import_add_links, EVERYWHERE, error);
    return true;
}

bool post_batch_write(struct ctl *ctl, struct import_posts *batch, struct error *error)
{
    return run_step(ctl, batch, import_find_keys, EVERYWHERE, error) &&
           check_given_ids(ctl, batch, error) &&
           run_step(ctl, batch, import_reserve_ids, AT_HOME, error) &&
           run_step(ctl, batch, import_take_ids, AT_HOME, error) &&
           run_step(ctl, batch, import_add_keys, EVERYWHERE, error) &&
           add_links(ctl, batch, error) &&
           run_step(ctl, batch, import_add_bodies, EVERYWHERE, error);
}
