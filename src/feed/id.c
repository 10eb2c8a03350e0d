#include "feed/id.h"

int64_t id_time_ms(int64_t id)
{
    return (id >> ID_TIME_SHIFT) + ID_EPOCH_MS;
}

int id_node(int64_t id)
{
    return (int)(id & ((1 << ID_NODE_BITS) - 1));
}

bool id_is_imported(int64_t id)
{
    return id_node(id) >= ID_FIRST_IMPORT_NODE;
}

bool id_is_plausible(int64_t id)
{
    return id_time_ms(id) > ID_EPOCH_MS + 86400 * 1000;
}

int64_t id_at(int64_t unix_ms)
{
    return (unix_ms - ID_EPOCH_MS) << ID_TIME_SHIFT;
}

int64_t id_for_import(int64_t unix_ms, int64_t offset)
{
    int64_t sequence = offset / ID_FIRST_IMPORT_NODE;
    int64_t node = ID_FIRST_IMPORT_NODE + offset % ID_FIRST_IMPORT_NODE;
    return id_at(unix_ms) | sequence << ID_NODE_BITS | node;
}

int64_t id_import_offset(int64_t id)
{
    int64_t sequence = (id - id_at(id_time_ms(id))) >> ID_NODE_BITS;
    return sequence * ID_FIRST_IMPORT_NODE + id_node(id) - ID_FIRST_IMPORT_NODE;
}

int64_t id_settled_point(int64_t clock, int64_t oldest_open)
{
    int64_t next = clock + (1 << ID_NODE_BITS);
    return (oldest_open != 0 ? oldest_open : next) - 1;
}

bool id_parse(const char *text, size_t size, int64_t *id)
{
    int64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        int digit = text[i] - '0';
        if (digit < 0 || digit > 9 || value > (ID_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *id = value;
    return size > 0;
}
