#pragma once

/* A flag in a request that need not mention it. */
enum choice {
    CHOICE_UNCHANGED = -1,
    CHOICE_NO = 0,
    CHOICE_YES = 1,
};
