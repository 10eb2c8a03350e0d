/*
 * PostgreSQL's binary format. Every integer is sent as int8 and every parameter carries its type,
 * so that a statement needs no casts and a wrong width cannot be sent.
 */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LIO_PG_PARAMS_MAX = 16,
};

struct lio_pg_bytes {
    char *data;
    size_t size;
    size_t capacity;
};

/* The parameters of one query, in order. Zero is an empty list; what is added is copied. */
struct lio_pg_params {
    int count;
    Oid types[LIO_PG_PARAMS_MAX];
    struct lio_pg_bytes values[LIO_PG_PARAMS_MAX]; /* no data is NULL */
};

void lio_pg_add_int(struct lio_pg_params *params, int64_t value);
void lio_pg_add_bool(struct lio_pg_params *params, bool value);
void lio_pg_add_text(struct lio_pg_params *params, const char *text); /* NULL is SQL's NULL */
void lio_pg_add_bytes(struct lio_pg_params *params, const void *data, size_t size);

/* Adds an empty int8[] or text[] and returns it. Several arrays can be filled side by side. */
struct lio_pg_bytes *lio_pg_add_int_array(struct lio_pg_params *params);
struct lio_pg_bytes *lio_pg_add_text_array(struct lio_pg_params *params);
void lio_pg_push_int(struct lio_pg_bytes *array, int64_t value);
void lio_pg_push_text(struct lio_pg_bytes *array, const char *text); /* NULL is SQL's NULL */

/* A copy of parameters that are all arrays, with `count` elements of each from place `first`. */
struct lio_pg_params lio_pg_slice_arrays(const struct lio_pg_params *params, size_t first,
                                         size_t count);

/* Pushes the same elements onto the arrays of `to`, which are of the same types. */
void lio_pg_push_elements(struct lio_pg_params *to, const struct lio_pg_params *params,
                          size_t first, size_t count);

struct lio_pg_params lio_pg_params_copy(const struct lio_pg_params *params);

/* For parameters that were never sent. */
void lio_pg_params_fini(struct lio_pg_params *params);

/* Reads a row from left to right: struct lio_pg_row row = {rows, index, 0}. */
struct lio_pg_row {
    const PGresult *rows;
    int index;
    int column;
};

int64_t lio_pg_next_int(struct lio_pg_row *row);      /* int2, int4 or int8; NULL reads as 0 */
bool lio_pg_next_bool(struct lio_pg_row *row);        /* NULL reads as false */
const char *lio_pg_next_text(struct lio_pg_row *row); /* NULL for NULL; points into the result */
const void *lio_pg_next_bytes(struct lio_pg_row *row, size_t *size); /* NULL reads as empty */
