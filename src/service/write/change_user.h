#pragma once

#include "service/context/service.h"
#include "store/data/users.h"

/* Changes the account of a user or a group, or begins its erasure. It holds on this process once
 * done. */
void change_user(struct service *service, const struct user_change *change, struct profile *profile,
                 done_fn *done, void *context);
