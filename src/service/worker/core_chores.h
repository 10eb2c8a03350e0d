#pragma once

#include "service/worker/chore.h"

extern const struct chore_kind core_chores[];
