#pragma once

#include <jansson.h>

/* Prints as text the report that config_change_apply() prints with --json. */
void config_report_print(const json_t *report);
