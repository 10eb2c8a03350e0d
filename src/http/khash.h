/*
 * Debian installs h2o's http2_internal.h without the hash table that it includes. This much lets it
 * compile, so that h2o_private.c reads h2o's structures as the library lays them out. Only
 * h2o_http2_conn_get_stream() would need the real table, and a call of it does not link.
 */
#pragma once

typedef unsigned khiter_t;

khiter_t khash_is_not_installed(void);

#define KHASH_MAP_INIT_INT64(name, value)
#define khash_t(name) void
#define kh_get(name, table, key) ((void)(table), (void)(key), khash_is_not_installed())
#define kh_end(table) 0U
#define kh_val(table, at) NULL
