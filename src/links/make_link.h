#pragma once

#include "links/store.h"
#include "service/write/post_field.h"

/*
 * It borrows the draft, and gives it a code unless it is an alias. The outcome is WRITE_COMMITTED,
 * WRITE_NEEDLESS for a repeat, or else one that link_refusal() puts into words.
 */
void make_link(struct store *store, struct link_draft *draft, done_fn *done, void *context);

const struct error *link_refusal(const struct link_draft *draft, const struct settings *settings,
                                 struct error *error);

extern const struct post_field link_fields[];
