/* The core's share of an erasure: a user's posts and relations. */
#pragma once

#include "service/worker/eraser.h"

extern const struct erasure_task core_erasures[];
