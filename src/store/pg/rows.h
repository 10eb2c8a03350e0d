/* Reads the shapes of columns that many statements share. */
#pragma once

#include <loopio/pg_values.h>

#include "base/numbers.h"
#include "feed/content.h"
#include "feed/user.h"
#include "store/pg/cluster.h"

/* Adds the numbers that are packed in a bytea column, which costs less than a row for each. */
void rows_next_numbers(struct lio_pg_row *row, struct numbers *numbers);

/* The other way: adds them as one array. */
void rows_add_numbers(struct lio_pg_params *params, const struct numbers *numbers);

/* Adds the shards of one server as an array. */
void rows_add_shards(struct lio_pg_params *params, const struct cluster *cluster, int node);

/* NULL reads as an empty name. */
void rows_next_name(struct lio_pg_row *row, char name[USER_NAME_MAX + 1]);

/* Copies six columns: key, text, data, reply_to, repost_of and traits. */
void rows_next_content(struct lio_pg_row *row, struct content *content);

/* For rows that are needed after their callback. The caller ends with PQclear(). */
PGresult *rows_copy(const PGresult *rows);

/* For batch_call_everywhere(). */
void rows_clear_numbers(void *numbers);

/* A store_read_fn for each of bool, int64_t and struct numbers. */
void rows_read_flag(struct lio_pg_row *row, void *flag);
void rows_read_number(struct lio_pg_row *row, void *number);
void rows_read_numbers(struct lio_pg_row *row, void *numbers);
