/* Posts signed events to webhook.url with libcurl, from a loop that it never blocks. */
#pragma once

#include "service/context/service.h"

struct sender;

/* Whether it is an http or https URL. */
bool sender_takes_url(const char *url);

/* It keeps its connections from one event to the next. */
struct sender *sender_new(struct service *service);

/* Only once every post has ended, which a stopping process makes them do. */
void sender_free(void *sender);

/* It succeeds with an answer of 2xx. A redirect is a failure. */
void sender_post(struct sender *sender, const char *id, const char *body, done_fn *done,
                 void *context);
