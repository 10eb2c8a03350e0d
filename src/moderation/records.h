/* Reports and the log, in exports and erasures. */
#pragma once

#include "service/read/export.h"
#include "service/worker/eraser.h"

extern const struct export_section moderation_exports[];
extern const struct erasure_task moderation_erasures[];
