/* The webhook is one reader of the log, whose cursor feedd keeps. */
#pragma once

#include "service/worker/chore.h"

/* Sends a page of events. Its state is a struct sender. */
chore_fn send_webhooks;

void webhook_write_metrics(struct buf *out);
