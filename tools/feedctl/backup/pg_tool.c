#include "feedctl/backup/pg_tool.h"

#include <errno.h>
#include <libpq-fe.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/mem.h"

enum {
    NOT_STARTED = 127
};

/* It dies with feedctl, so that no restore goes on behind the back of the next. */
static _Noreturn void become(const char *const *argv, const char *conninfo)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("PGTARGETSESSIONATTRS", "primary", true);
    const PQconninfoOption *option = mem_check(PQconninfoParse(conninfo, NULL));
    for (; option->keyword != NULL; option++)
        if (option->envvar != NULL && option->val != NULL)
            setenv(option->envvar, option->val, true);
    execvp(argv[0], (char *const *)argv);
    _exit(NOT_STARTED);
}

bool pg_tool_start(struct pg_tool *tool, const char *const *argv,
                   const struct cluster_server *server, struct error *error)
{
    pid_t pid = fork();
    if (pid == 0)
        become(argv, server->conninfo);
    if (pid < 0)
        return error_set(error, STATUS_INTERNAL, "cannot start %s: %s", argv[0], strerror(errno));
    *tool = (struct pg_tool){pid, argv[0], server->name};
    return true;
}

static const struct error *wait_for(const struct pg_tool *tool, struct error *error)
{
    int status = 0;
    if (tool->pid == 0 || (waitpid(tool->pid, &status, 0) == tool->pid && status == 0))
        return NULL;
    if (WEXITSTATUS(status) == NOT_STARTED)
        return error_format(error, STATUS_INVALID,
                            "%s is not on the PATH; install PostgreSQL's client programs, of the "
                            "servers' version",
                            tool->program);
    return error_format(error, STATUS_UNAVAILABLE, "%s failed for server %s", tool->program,
                        tool->server);
}

bool pg_tools_wait(struct pg_tool *tools, int count, struct error *error)
{
    for (int i = 0; i < count; i++)
        error_keep_first(error, wait_for(&tools[i], &(struct error){0}));
    return error->status == STATUS_OK;
}
