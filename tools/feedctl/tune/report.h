/* What `feedctl tune` has found, as text. */
#pragma once

#include "ops/tuning.h"

void tuning_print(const struct tuning *tuning);
