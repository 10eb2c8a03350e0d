/* Makes a clean copy and a thumbnail of each new picture. */
#pragma once

#include "service/worker/chore.h"

chore_fn render_picture;
