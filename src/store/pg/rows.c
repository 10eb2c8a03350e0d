#include "store/pg/rows.h"

#include <stdio.h>

#include "base/mem.h"

void rows_next_numbers(struct lio_pg_row *row, struct numbers *numbers)
{
    size_t size;
    const void *bytes = lio_pg_next_bytes(row, &size);
    numbers_add_packed(numbers, bytes, size);
}

void rows_add_numbers(struct lio_pg_params *params, const struct numbers *numbers)
{
    struct lio_pg_bytes *array = lio_pg_add_int_array(params);
    for (size_t i = 0; i < numbers->count; i++)
        lio_pg_push_int(array, numbers->items[i]);
}

PGresult *rows_copy(const PGresult *rows)
{
    return mem_check(PQcopyResult(rows, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES));
}

void rows_read_flag(struct lio_pg_row *row, void *flag)
{
    *(bool *)flag = lio_pg_next_bool(row);
}

void rows_read_number(struct lio_pg_row *row, void *number)
{
    *(int64_t *)number = lio_pg_next_int(row);
}

void rows_read_numbers(struct lio_pg_row *row, void *numbers)
{
    rows_next_numbers(row, numbers);
}

void rows_clear_numbers(void *numbers)
{
    numbers_fini(numbers);
}

void rows_add_shards(struct lio_pg_params *params, const struct cluster *cluster, int node)
{
    struct lio_pg_bytes *shards = lio_pg_add_int_array(params);
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        if (cluster->node_of_shard[shard] == node)
            lio_pg_push_int(shards, shard);
}

void rows_next_name(struct lio_pg_row *row, char name[USER_NAME_MAX + 1])
{
    const char *text = lio_pg_next_text(row);
    snprintf(name, USER_NAME_MAX + 1, "%s", text != NULL ? text : "");
}

void rows_next_content(struct lio_pg_row *row, struct content *content)
{
    content->key = mem_copy_string(lio_pg_next_text(row));
    content->text = mem_copy_string(lio_pg_next_text(row));
    content->data = mem_copy_string(lio_pg_next_text(row));
    content->reply_to = lio_pg_next_int(row);
    content->repost_of = lio_pg_next_int(row);
    content->traits = mem_copy_string(lio_pg_next_text(row));
}
