#include "service/write/change_post.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/mem.h"
#include "service/write/announce.h"
#include "service/write/finish_write.h"
#include "store/data/bodies.h"
#include "store/data/entries.h"
#include "store/data/posts.h"

struct post_change {
    struct service *service;
    struct actor actor;
    struct post_name name;
    struct profile profile; /* of the user whom the request names */
    struct post_lookup found;
    lio_fn *proceed;
    done_fn *done;
    void *context;

    struct post_edit edit;
    bool may_write; /* in the post's group, if it has one */
    struct edit_commit edited;
    struct visible_post *result; /* NULL for a deletion */

    struct deletion_commit commit;
    struct write_finish finish;
};

static struct post_change *change_new(struct service *service, done_fn *done, void *context)
{
    struct post_change *change = mem_new(sizeof *change);
    change->service = service;
    change->done = done;
    change->context = context;
    return change;
}

static void end(void *context, const struct error *error)
{
    struct post_change *change = context;
    change->done(change->context, error);
    post_lookup_fini(&change->found);
    content_fini(&change->edit.content);
    free(change->edit.meta);
    post_fini(&change->edited.post);
    free(change);
}

static const struct user *named_user(const struct post_change *change)
{
    if (post_name_has_key(&change->name))
        return &change->name.author;
    return change->actor.is_app ? NULL : &change->actor.user;
}

static void on_profile(void *context, const struct error *error)
{
    struct post_change *change = context;
    struct error refusal;
    bool is_gone_already =
        change->result == NULL && user_state_is_erased(change->profile.account_status.state);
    if (error == NULL && !is_gone_already)
        error = profile_refuses_writes(&change->profile, named_user(change), &refusal);
    if (error != NULL || is_gone_already)
        end(change, error);
    else
        change->proceed(change);
}

static void begin(struct post_change *change, const struct actor *actor,
                  const struct post_name *name, lio_fn *proceed)
{
    change->actor = *actor;
    change->name = *name;
    change->proceed = proceed;
    const struct user *user = named_user(change);
    if (user != NULL)
        users_load_profile(change->service->store, user->number, &change->profile, on_profile,
                           change);
    else
        proceed(change);
}

/* An author may delete a post that they cannot see. To others it is not even forbidden. */
static const struct error *check_ownership(const struct post_change *change,
                                           const struct error *error)
{
    static const struct error not_own = {STATUS_FORBIDDEN, "this post is another user's"};
    if (error != NULL || actor_acts_for(&change->actor, change->found.stored->author))
        return error;
    return change->found.visible.post == NULL ? no_such_post() : &not_own;
}

/* Edits. --------------------------------------------------------------------------------------- */

/* The post is hidden or shown already, so its counts can be left to the relay. */
static void on_counted(void *change, const struct error *error)
{
    (void)error;
    end(change, NULL);
}

static void on_edited(void *context, const struct error *error)
{
    static const struct error too_large = {STATUS_TOO_LARGE, "meta would have over 16384 bytes"};
    static const struct error not_theirs = {
        STATUS_FORBIDDEN, "this post was hidden from outside its group, which cannot change that"};
    struct post_change *change = context;
    crash_point("edit.committed");
    cache_invalidate(change->service->process->posts, change->found.id);
    bus_send_hint(change->service->sender);
    const struct post *post = &change->edited.post;
    if (error == NULL && post_is_deleted(post))
        error = no_such_post();
    if (error == NULL && change->edited.is_too_large)
        error = &too_large;
    if (error == NULL && change->edited.is_refused)
        error = change->actor.is_app ? &not_theirs : no_such_post();
    if (error == NULL)
        *change->result = (struct visible_post){
            rendered_post_new(post, rendered_post_subtotals(change->found.stored)),
            cached_hold(change->found.visible.original)};
    if (error != NULL || change->edited.outbox_id == 0) {
        end(change, error);
        return;
    }
    change->finish.work.entry = (struct outbox_entry){
        .kind = post->hidden ? OUTBOX_HIDING : OUTBOX_SHOWING,
        .id = change->edited.outbox_id,
        .actor.number = post->author,
        .subject = post->id,
    };
    finish_write(change->service, &change->finish, on_counted, change);
}

static void commit_edit(void *context, const struct error *error)
{
    static const struct error outsider = {STATUS_FORBIDDEN,
                                          "only its members can edit a post in this group"};
    struct post_change *change = context;
    if (error != NULL || !change->may_write)
        end(change, error != NULL ? error : &outsider);
    else
        bodies_edit(change->service->store, change->found.id, &change->edit, &change->edited,
                    on_edited, change);
}

/* Or one who is banned could go on writing there. */
static void check_membership(struct post_change *change)
{
    int64_t group = change->found.stored->links->traits.group;
    change->may_write = group == 0 || change->actor.is_app;
    if (change->may_write)
        commit_edit(change, NULL);
    else
        entries_check(change->service->store, change->actor.user.number, COLLECTION_GROUPS, group,
                      &change->may_write, commit_edit, change);
}

static void on_found_to_edit(void *context, const struct error *error)
{
    struct post_change *change = context;
    const struct content *content = &change->edit.content;
    error = post_lookup_check_visible(&change->found, check_ownership(change, error));
    if (error != NULL)
        end(change, error);
    else if (change->found.stored->plain &&
             (content->text != NULL || content->data != NULL || change->edit.reply_policy != NULL))
        end(change,
            ERROR(STATUS_INVALID, "a plain repost has no text or data to edit, and no replies"));
    else
        check_membership(change);
}

static void find_to_edit(void *context)
{
    struct post_change *change = context;
    find_post(change->service, &change->actor, &change->name, &change->found, on_found_to_edit,
              change);
}

void edit_post(struct service *service, const struct actor *actor, const struct post_name *name,
               struct post_edit *edit, struct visible_post *edited, done_fn *done, void *context)
{
    struct post_change *change = change_new(service, done, context);
    change->edit = *edit;
    change->result = edited;
    *edit = (struct post_edit){0};
    begin(change, actor, name, find_to_edit);
}

/* Deletions. ----------------------------------------------------------------------------------- */

static void on_deletion_committed(void *context, const struct error *error)
{
    struct post_change *change = context;
    struct outbox_entry *entry = &change->finish.work.entry;
    if (error != NULL || change->commit.post == 0) {
        end(change, error);
        return;
    }
    crash_point("deletion.committed");
    entry->kind = OUTBOX_DELETION;
    entry->id = change->commit.outbox_id;
    entry->subject = change->commit.post;
    struct join *join = join_add(join_new(end, change));
    finish_write(change->service, &change->finish, join_done, join_add(join));
    if (change->commit.was_repost)
        announce_change(change->service, entry->actor.number,
                        (struct reader_change){.key = READER_RELOAD}, join_done, join_add(join));
    join_done(join, NULL);
}

static void commit_deletion(struct post_change *change, int64_t author, int64_t id, const char *key)
{
    change->finish.work.entry.actor.number = author;
    posts_commit_deletion(change->service->store, author, id, key, &change->commit,
                          on_deletion_committed, change);
}

static void on_found_to_delete(void *context, const struct error *error)
{
    struct post_change *change = context;
    const struct rendered_post *post = change->found.stored;
    error = check_ownership(change, error);
    if (error != NULL || post->deleted) /* the tombstone is the last step, so all is done */
        end(change, error);
    else
        commit_deletion(change, post->author, post->id, NULL);
}

static void find_to_delete(void *context)
{
    struct post_change *change = context;
    if (post_name_has_key(&change->name))
        commit_deletion(change, change->name.author.number, 0, change->name.key);
    else
        find_post(change->service, &change->actor, &change->name, &change->found,
                  on_found_to_delete, change);
}

void delete_post(struct service *service, const struct actor *actor, const struct post_name *name,
                 done_fn *done, void *context)
{
    begin(change_new(service, done, context), actor, name, find_to_delete);
}

void delete_stored_post(struct service *service, int64_t author, int64_t id, done_fn *done,
                        void *context)
{
    commit_deletion(change_new(service, done, context), author, id, NULL);
}
