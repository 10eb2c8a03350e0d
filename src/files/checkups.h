#pragma once

#include "store/data/checkup.h"

extern const struct checkup file_checkups[];
