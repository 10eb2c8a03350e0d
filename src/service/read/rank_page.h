#pragma once

#include "service/read/visible_posts.h"

/* Ranks a window that is newest first. The best `limit` stay, and the others' ids go to `rest`. */
void rank_page(struct visible_posts *window, size_t limit, const struct rank_weights *weights,
               struct numbers *rest);
