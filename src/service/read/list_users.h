/* Lists of users, without those whom the actor may not see. */
#pragma once

#include "feed/post_name.h"
#include "service/read/read_user.h"
#include "store/data/relations.h"

/* The caller zeroes it, sets the request, and ends with user_list_fini(). */
struct user_list {
    struct list_position position;
    size_t limit;

    struct related_users related;
    struct user_lookup *users; /* one for each of them; one who is not to be shown has no name */
};

void list_related_users(struct service *service, const struct actor *actor,
                        const struct user *owner, enum relation_kind kind, struct user_list *list,
                        done_fn *done, void *context);
void list_likers(struct service *service, const struct actor *actor, const struct post_name *post,
                 struct user_list *list, done_fn *done, void *context);
void user_list_fini(struct user_list *list);
