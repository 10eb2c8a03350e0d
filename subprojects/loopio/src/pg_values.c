#include "loopio/pg_values.h"

#include <assert.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "mem.h"

enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_TEXT = 25,
    OID_TEXT_ARRAY = 1009,
    OID_INT8_ARRAY = 1016,
};

/* An array is this, then the length and bytes of each element. All numbers are big-endian. */
struct array_header {
    uint32_t dimensions;
    uint32_t has_nulls;
    uint32_t element_type;
    uint32_t count;
    uint32_t lower_bound;
};

/* Allocates even for no bytes, which tells an empty value from NULL. */
static void append(struct lio_pg_bytes *bytes, const void *data, size_t size)
{
    if (bytes->size + size >= bytes->capacity) {
        bytes->capacity = bytes->size * 2 + size + 1;
        bytes->data = lio_check(realloc(bytes->data, bytes->capacity));
    }
    if (size > 0)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

static struct lio_pg_bytes *add_null(struct lio_pg_params *params, Oid type)
{
    assert(params->count < LIO_PG_PARAMS_MAX);
    params->types[params->count] = type;
    return &params->values[params->count++];
}

void lio_pg_add_int(struct lio_pg_params *params, int64_t value)
{
    uint64_t packed = htobe64((uint64_t)value);
    append(add_null(params, OID_INT8), &packed, sizeof packed);
}

void lio_pg_add_bool(struct lio_pg_params *params, bool value)
{
    uint8_t byte = value;
    append(add_null(params, OID_BOOL), &byte, sizeof byte);
}

void lio_pg_add_text(struct lio_pg_params *params, const char *text)
{
    struct lio_pg_bytes *value = add_null(params, OID_TEXT);
    if (text != NULL)
        append(value, text, strlen(text));
}

void lio_pg_add_bytes(struct lio_pg_params *params, const void *data, size_t size)
{
    append(add_null(params, OID_BYTEA), data, size);
}

static struct lio_pg_bytes *add_array(struct lio_pg_params *params, Oid type, Oid element_type)
{
    struct array_header header = {
        .dimensions = htobe32(1),
        .element_type = htobe32(element_type),
        .lower_bound = htobe32(1),
    };
    struct lio_pg_bytes *array = add_null(params, type);
    append(array, &header, sizeof header);
    return array;
}

struct lio_pg_bytes *lio_pg_add_int_array(struct lio_pg_params *params)
{
    return add_array(params, OID_INT8_ARRAY, OID_INT8);
}

struct lio_pg_bytes *lio_pg_add_text_array(struct lio_pg_params *params)
{
    return add_array(params, OID_TEXT_ARRAY, OID_TEXT);
}

static void push(struct lio_pg_bytes *array, const void *data, size_t size)
{
    struct array_header *header = (void *)array->data;
    header->count = htobe32(be32toh(header->count) + 1);
    if (data == NULL)
        header->has_nulls = htobe32(1);

    uint32_t length = htobe32(data != NULL ? (uint32_t)size : UINT32_MAX);
    append(array, &length, sizeof length);
    append(array, data, size);
}

void lio_pg_push_int(struct lio_pg_bytes *array, int64_t value)
{
    uint64_t packed = htobe64((uint64_t)value);
    push(array, &packed, sizeof packed);
}

void lio_pg_push_text(struct lio_pg_bytes *array, const char *text)
{
    push(array, text, text != NULL ? strlen(text) : 0);
}

static const char *skip_elements(const char *element, size_t count)
{
    for (uint32_t length; count > 0; count--) {
        memcpy(&length, element, sizeof length);
        element += sizeof length + (length != UINT32_MAX ? be32toh(length) : 0);
    }
    return element;
}

void lio_pg_push_elements(struct lio_pg_params *to, const struct lio_pg_params *params,
                          size_t first, size_t count)
{
    for (int i = 0; i < params->count; i++) {
        const struct array_header *from = (const void *)params->values[i].data;
        struct array_header *header = (void *)to->values[i].data;
        assert(first + count <= be32toh(from->count) && header->element_type == from->element_type);
        header->count = htobe32(be32toh(header->count) + (uint32_t)count);
        header->has_nulls |= from->has_nulls;
        const char *start = skip_elements(params->values[i].data + sizeof *from, first);
        append(&to->values[i], start, (size_t)(skip_elements(start, count) - start));
    }
}

struct lio_pg_params lio_pg_slice_arrays(const struct lio_pg_params *params, size_t first,
                                         size_t count)
{
    struct lio_pg_params slice = {0};
    for (int i = 0; i < params->count; i++)
        add_array(&slice, params->types[i],
                  params->types[i] == OID_INT8_ARRAY ? OID_INT8 : OID_TEXT);
    lio_pg_push_elements(&slice, params, first, count);
    return slice;
}

struct lio_pg_params lio_pg_params_copy(const struct lio_pg_params *params)
{
    struct lio_pg_params copy = {0};
    for (int i = 0; i < params->count; i++) {
        struct lio_pg_bytes *value = add_null(&copy, params->types[i]);
        if (params->values[i].data != NULL)
            append(value, params->values[i].data, params->values[i].size);
    }
    return copy;
}

void lio_pg_params_fini(struct lio_pg_params *params)
{
    for (int i = 0; i < params->count; i++)
        free(params->values[i].data);
    *params = (struct lio_pg_params){0};
}

const void *lio_pg_next_bytes(struct lio_pg_row *row, size_t *size)
{
    assert(row->index < PQntuples(row->rows) && row->column < PQnfields(row->rows));
    *size = (size_t)PQgetlength(row->rows, row->index, row->column);
    return PQgetvalue(row->rows, row->index, row->column++);
}

int64_t lio_pg_next_int(struct lio_pg_row *row)
{
    size_t size;
    const uint8_t *bytes = lio_pg_next_bytes(row, &size);
    assert(size <= sizeof(int64_t));
    uint64_t value = size > 0 && bytes[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

bool lio_pg_next_bool(struct lio_pg_row *row)
{
    return lio_pg_next_int(row) != 0;
}

const char *lio_pg_next_text(struct lio_pg_row *row)
{
    bool is_null = PQgetisnull(row->rows, row->index, row->column);
    size_t size;
    const char *text = lio_pg_next_bytes(row, &size);
    return is_null ? NULL : text;
}
