#include "service/change_post.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/crash_point.h"
#include "service/finish_write.h"
#include "store/bodies.h"
#include "store/posts.h"

struct change {
    struct service *service;
    struct actor actor;
    struct rendered_post *found;
    done_fn *done;
    void *context;

    struct content changes; /* an edit */
    struct post edited;
    struct rendered_post **result;

    struct deletion_commit commit; /* a deletion */
    struct write_finish finish;
};

static struct change *change_new(struct service *service, const struct actor *actor, done_fn *done,
                                 void *context)
{
    struct change *change = mem_new(sizeof *change);
    change->service = service;
    change->actor = *actor;
    change->done = done;
    change->context = context;
    return change;
}

static void end(void *context, const struct error *error)
{
    struct change *change = context;
    change->done(change->context, error);
    cached_release(change->found);
    content_fini(&change->changes);
    post_fini(&change->edited);
    free(change);
}

/* Ends the change unless a post was found that the actor may change, and says whether it did. */
static bool refused(struct change *change, const struct error *error)
{
    static const struct error not_own = {STATUS_FORBIDDEN, "this post is another user's"};
    if (error == NULL && !actor_acts_for(&change->actor, change->found->author))
        error = change->found->deleted ? no_such_post() : &not_own;
    if (error != NULL)
        end(change, error);
    return error != NULL;
}

static void on_edited(void *context, const struct error *error)
{
    struct change *change = context;
    crash_point("edit.committed");
    cache_forget(change->service->process->posts, change->found->id);
    bus_send_hint(change->service->sender);
    if (error == NULL && post_is_deleted(&change->edited))
        error = no_such_post();
    if (error == NULL)
        *change->result = rendered_post_new(&change->edited);
    end(change, error);
}

static void on_found_to_edit(void *context, const struct error *error)
{
    struct change *change = context;
    if (!refused(change, error))
        bodies_edit(change->service->store, change->found->id, &change->changes, &change->edited,
                    on_edited, change);
}

void edit_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct content *changes, struct rendered_post **post, done_fn *done, void *context)
{
    struct change *change = change_new(service, actor, done, context);
    change->changes = *changes;
    change->result = post;
    *changes = (struct content){0};
    read_post(service, actor, name, &change->found, on_found_to_edit, change);
}

static void on_deletion_committed(void *context, const struct error *error)
{
    struct change *change = context;
    struct outbox_entry *entry = &change->finish.steps.entry;
    if (error != NULL || change->commit.post == 0) {
        end(change, error);
        return;
    }
    crash_point("deletion.committed");
    entry->kind = OUTBOX_DELETION;
    entry->id = change->commit.outbox_id;
    entry->deleted_post = change->commit.post;
    finish_write(change->service, &change->finish, end, change);
}

static void commit_deletion(struct change *change, int64_t author, int64_t id, const char *key)
{
    change->finish.steps.entry.actor.number = author;
    posts_commit_deletion(change->service->store, author, id, key, &change->commit,
                          on_deletion_committed, change);
}

static void on_found_to_delete(void *context, const struct error *error)
{
    struct change *change = context;
    if (refused(change, error))
        return;
    if (change->found->deleted)
        end(change, NULL); /* the tombstone is the last step, so all is done */
    else
        commit_deletion(change, change->found->author, change->found->id, NULL);
}

void delete_post(struct service *service, const struct actor *actor, const struct post_name *name,
                 done_fn *done, void *context)
{
    struct change *change = change_new(service, actor, done, context);
    if (name->key[0] != '\0')
        commit_deletion(change, name->author, 0, name->key);
    else
        read_post(service, actor, name, &change->found, on_found_to_delete, change);
}
