/* What an actor may see of one user. A user whom they may not see is not found. */
#pragma once

#include "base/join.h"
#include "service/fill_page.h"
#include "store/relations.h"
#include "store/users.h"

/* Each result starts as zero. */
void read_profile(struct service *service, const struct actor *actor, const struct user *user,
                  struct profile *profile, done_fn *done, void *context);

void read_user_posts(struct service *service, const struct actor *actor, const struct user *user,
                     struct page *page, done_fn *done, void *context);

/* The caller sets the request, and ends with user_list_fini(). */
struct user_list {
    enum relation_kind kind;
    struct list_position position;
    size_t limit;

    struct related_users related;
    struct profile
        *profiles; /* one for each of them; a name is empty until its mirror is written */
};

void read_user_list(struct service *service, const struct actor *actor, const struct user *user,
                    struct user_list *list, done_fn *done, void *context);
void user_list_fini(struct user_list *list);

/* How `user` stands to each of `others`, of whom there is at least one. `join` is the caller's. */
void read_relations(struct service *service, const struct user *user, const struct user *others,
                    size_t count, struct relation *relations, struct join *join);
