/* Tells when a descriptor that something else owns can be read or written. */
#pragma once

#include "loopio/loop.h"

struct lio_watch;

/* Watches a duplicate of `fd`, for reading at first. Returns NULL if no descriptor is left. */
struct lio_watch *lio_watch_new(struct lio_loop *loop, int fd, lio_fn *on_readable,
                                lio_fn *on_writable, void *context);

/* `on_readable` and `on_writable` run again and again while that is wanted and possible. */
void lio_watch_want_read(struct lio_watch *watch, bool wanted);
void lio_watch_want_write(struct lio_watch *watch, bool wanted);

/* May be called from the watch's own callbacks. NULL is ignored. */
void lio_watch_free(struct lio_watch *watch);
