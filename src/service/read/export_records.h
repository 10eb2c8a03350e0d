/* The core's sections of an export: posts, likes, relations, entries and deleted keys. */
#pragma once

#include "service/read/export.h"

extern const struct export_section core_exports[];
