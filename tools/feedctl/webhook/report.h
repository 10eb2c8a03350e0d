/* The webhook's lines in `feedctl status`. */
#pragma once

#include "feedctl/cli/ctl.h"

/* NULL if there is no webhook, or its state could not be read. The caller releases it. */
json_t *webhook_report_read(struct ctl *ctl);
void webhook_report_print(const json_t *report);
