#pragma once

#include "http/request.h"

/* GET /l/{code}. */
handler_fn redirect;

/* Drops what this process has cached of a code, and tells the others to look for changes. */
void redirect_forget(struct service *service, int64_t number);
