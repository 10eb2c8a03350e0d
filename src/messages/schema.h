#pragma once

#include "store/schema/schema.h"

extern const struct schema messages_schema;
