#pragma once

#include "service/worker/chore.h"

/* Removes a batch of a server's events that have had their time. */
chore_fn sweep_events;
