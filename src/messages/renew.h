/*
 * A suspension and its end change how a user's messages read, but not the messages. So a worker
 * gives each of them a new version, and they reach the other members as edits do.
 */
#pragma once

#include "service/worker/chore.h"

extern const struct chore_kind message_chores[];
