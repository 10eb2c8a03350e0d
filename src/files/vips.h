/* libvips, run as a program so that a hostile picture can take down nothing but that. It blocks. */
#pragma once

#include "base/settings.h"

enum {
    PICTURE_SIZE_MAX = 128 << 20, /* of what goes in, and of what comes out */
    THUMBNAIL_SIDE = 640,
};

/* A clean copy, and a thumbnail. The descriptors stand at their start. */
struct renditions {
    int fds[2];
    const char *types[2];
    int64_t width;
    int64_t height;
};

/*
 * Writes to the descriptors, which the caller has opened. STATUS_BAD_PICTURE means that another try
 * would do no better.
 */
bool vips_render(const struct settings *settings, int picture, struct renditions *renditions,
                 struct error *error);
