/* Messages in exports, imports and reports. */
#pragma once

#include "service/read/export.h"
#include "service/read/reportable.h"
#include "store/data/record_kind.h"
#include "store/data/user_field.h"

extern const struct export_section message_exports[];
extern const struct reportable message_reportables[];
extern const struct user_field message_user_fields[];
extern const struct record_kind message_records[];
