/* The record "file". It has no bytes: an export says where to get them, and an import reads them.
 */
#pragma once

#include "service/read/export.h"
#include "store/data/record_kind.h"

extern const struct export_section file_exports[];
extern const struct record_kind file_records[];
