#pragma once

#include "base/settings.h"

struct role {
    const char *name;
    bool serves_api;
    bool works;
};

/* Runs until SIGTERM or SIGINT, and finishes what it has accepted. False if it could not start. */
bool app_run(const struct role *role, const struct settings *settings, struct error *error);
