#pragma once

#include "service/context/rendered_post.h"
#include "service/context/service.h"

/* Whether a post that is not deleted has any of a follow set's muted words. */
bool has_muted_words(struct process *process, const struct rendered_post *post, const char *words);
