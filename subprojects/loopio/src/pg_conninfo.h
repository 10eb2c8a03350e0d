/* A libpq connection string, taken apart so that each of its hosts can be tried by itself. */
#pragma once

#include <libpq-fe.h>

/* How many hosts it lists, which is at least one. */
int lio_pg_count_hosts(const char *conninfo);

/*
 * Starts a connection to one of them, and may block to look it up. NULL if `conninfo` is not valid:
 * libpq's own complaint may quote a password.
 */
PGconn *lio_pg_start_host(const char *conninfo, int host);
