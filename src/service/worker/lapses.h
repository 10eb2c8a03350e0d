#pragma once

#include "service/worker/chore.h"

/* Deletes expired posts, and ends the mutes whose time has run out. */
chore_fn end_lapsed;
