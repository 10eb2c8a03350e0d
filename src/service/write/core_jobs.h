/* The outbox jobs of posts, deletions, relations and entries. */
#pragma once

#include "service/write/outbox_jobs.h"

extern const struct outbox_job core_jobs[];
