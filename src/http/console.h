/* What the console's requests on one admin port share. */
#pragma once

#include "service/context/service.h"

struct console;

struct console *console_new(struct service *service);

/* Every request must have been answered. */
void console_free(struct console *console);
