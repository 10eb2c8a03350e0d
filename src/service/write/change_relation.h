/* Follows, mutes and blocks, and their ends. */
#pragma once

#include "service/context/service.h"
#include "store/data/relations.h"

/* Only the holder of a server key can begin a follow of a private user. */
void change_relation(struct service *service, const struct relation_change *change,
                     bool has_server_key, done_fn *done, void *context);

/* Ends a mute whose time has run out. */
void end_mute_if_due(struct service *service, int64_t user, int64_t other, done_fn *done,
                     void *context);

/* Ends all that a user who is being erased has with another, but for the other's mute or block. */
void end_all_relations(struct service *service, int64_t user, int64_t other, done_fn *done,
                       void *context);
