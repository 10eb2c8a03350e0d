/* Runs PostgreSQL's own programs, which are looked for on the PATH. */
#pragma once

#include <sys/types.h>

#include "store/pg/cluster.h"

/* Zero is one that has not been started. */
struct pg_tool {
    pid_t pid;
    const char *program;
    const char *server;
};

/* `argv` ends with NULL. The connection string goes by the environment, where no other user can see
 * its password. The program's messages go to standard error. */
bool pg_tool_start(struct pg_tool *tool, const char *const *argv,
                   const struct cluster_server *server, struct error *error);

/* Waits for all of them, whichever fail. It keeps a failure that `error` has already. */
bool pg_tools_wait(struct pg_tool *tools, int count, struct error *error);
