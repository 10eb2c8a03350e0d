/* Lists of users, without those whom the actor may not see. */
#pragma once

#include "feed/post_name.h"
#include "service/read/read_user.h"
#include "store/data/entries.h"

/* The caller zeroes it, sets the request, and ends with user_list_fini(). */
struct user_list {
    struct list_position position;
    size_t limit;
    bool with_profiles;
    struct buf profiles; /* a further member of the answer's JSON */

    struct related_users related;
    struct user_lookup *users; /* one for each of them; one who is not to be shown has no name */
};

void list_related_users(struct service *service, const struct actor *actor,
                        const struct user *owner, enum relation_kind kind, struct user_list *list,
                        done_fn *done, void *context);
void list_likers(struct service *service, const struct actor *actor, const struct post_name *post,
                 struct user_list *list, done_fn *done, void *context);
/* The users or groups that some entries name. With a `post`, that is their target. The actor must
 * be able to see that post, or the group whose members are listed. */
void list_entry_users(struct service *service, const struct actor *actor,
                      const struct entry_query *query, const struct post_name *post,
                      struct user_list *list, done_fn *done, void *context);

void user_list_fini(struct user_list *list);
