/* What workers do: empty the queues, and remove what has had its time. */
#pragma once

#include "service/worker/chore.h"

extern const struct chore_kind notification_chores[];
