#include "base/crash_point.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void crash_point(const char *name)
{
    const char *folder = secure_getenv("CRASH_POINTS");
    if (folder == NULL)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (unlink(path) == 0)
        raise(SIGKILL);
    snprintf(path, sizeof path, "%s/%s.stop", folder, name);
    if (unlink(path) == 0)
        raise(SIGSTOP);
}
