/* Every command. Each is defined in the file that carries it out. */
#pragma once

#include "command.h"
