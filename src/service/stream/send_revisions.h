/* The batches that take back or correct what a stream's client may hold; see revisions.h. */
#pragma once

#include "service/stream/feed_stream.h"

/* For a stream whose revisions are due. It ends the batch. */
void send_revisions(struct stream_batch *batch);
