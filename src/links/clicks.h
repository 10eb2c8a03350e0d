/* Each thread sums clicks in memory, and adds them to PostgreSQL once a second. */
#pragma once

#include "service/context/service.h"

void count_click(struct service *service, int64_t number, int64_t now_ms);
