#pragma once

#include "service/read/page.h"

/* A page of the feed that `page->name` names, which must live until `done`. */
void read_feed(struct service *service, const struct actor *actor, struct page *page, done_fn *done,
               void *context);
