#pragma once

#include "service/read/page.h"

/* A page of a user's home feed. */
void read_feed(struct service *service, const struct user *user, struct page *page, done_fn *done,
               void *context);
