/* Notifications as clients get them. */
#pragma once

#include "notifications/read_bell.h"

/* False, with nothing added, for one of the app's that was removed while the page was read. */
bool notification_render(const struct bell *bell, size_t index, struct buf *out);

/* The page, or the badge alone if the bell has no limit. */
void bell_render(const struct bell *bell, struct buf *out);

/* Adds the member "users", with the names of some members. */
void members_render(const struct member *members, size_t count, const struct people *people,
                    struct buf *out);
