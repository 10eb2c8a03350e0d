/* The record "link". */
#pragma once

#include "service/read/export.h"
#include "store/data/record_kind.h"

extern const struct export_section link_exports[];
extern const struct record_kind link_records[];
