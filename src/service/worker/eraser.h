/* Carries out the erasures of one server's users. */
#pragma once

#include "service/context/service.h"

struct eraser;

struct eraser *eraser_start(struct service *service, int node);

/* Turns the loop until the steps under way have ended, and frees it. */
void eraser_stop(struct eraser *eraser);
