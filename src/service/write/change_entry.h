/* Begins or ends an entry, so that it shows in its owner's next read. */
#pragma once

#include "feed/post_name.h"
#include "service/context/rendered_post.h"
#include "service/context/service.h"
#include "store/data/entries.h"

/* The caller has checked the entry's target. */
void change_entry(struct service *service, const struct entry_change *change, done_fn *done,
                  void *context);

/* The same with a user for a target, who must not be erased. One who is not stored yet will be. */
void change_entry_on_user(struct service *service, const struct entry_change *change,
                          const struct user *target, done_fn *done, void *context);

/* Refuses an entry on a post, or gives NULL. The error may be in `error`. */
typedef const struct error *entry_check_fn(struct service *service,
                                           const struct entry_change *change,
                                           const struct rendered_post *post, struct error *error);

/*
 * The same with a post for a target, which the owner must be able to see. An entry is ended even if
 * they cannot, though that is still an error. `check` may be NULL.
 */
void change_entry_on_post(struct service *service, const struct entry_change *change,
                          const struct post_name *target, entry_check_fn *check, done_fn *done,
                          void *context);
