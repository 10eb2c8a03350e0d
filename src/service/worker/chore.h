/* Work that a worker looks for now and then, and goes on with for as long as there is more. */
#pragma once

#include "service/context/service.h"

/* Does a bounded amount on one server, and sets `*more` if it should run again at once. */
typedef void chore_fn(struct service *service, int node, bool *more, done_fn *done, void *context);

/* Takes suspended users out of the counts, and back in, where one commit was not enough. */
chore_fn recount_users;

/* Takes plain reposts out of the counts, and back in, as their originals go and come. */
chore_fn recount_reposts;

/* Deletes expired posts, and ends the mutes whose time has run out. */
chore_fn end_lapsed;

/* Finishes an import whose feedctl has gone. It is for the home server. */
chore_fn resume_import;

struct chore;

/* `name` is for the log. */
struct chore *chore_start(struct service *service, int node, const char *name, chore_fn *run);

/* Turns the loop until the work under way has ended, and frees it. It takes NULL too. */
void chore_stop(struct chore *chore);
