/* The batches that find and send a stream's new posts. Each of these ends the batch. */
#pragma once

#include "service/stream/feed_stream.h"

/* Learns whose posts belong, and where to start. */
void send_posts_open(struct stream_batch *batch);

bool send_posts_is_due(const struct feed_stream *stream);

/* Goes on with the poll that is under way, or else begins one. */
void send_posts(struct stream_batch *batch);
