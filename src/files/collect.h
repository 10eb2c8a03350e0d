/* Gives back the space of chunks that nobody uses. */
#pragma once

#include "service/worker/chore.h"

chore_fn collect_chunks;
