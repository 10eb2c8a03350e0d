#pragma once

#include "service/read/export.h"

/* The section of an export that has the user's entries. */
void export_entries(struct export_batch *batch, done_fn *done, void *context);
