#include "feed/cursor.h"

#include <sodium.h>
#include <xxhash.h>

#include "base/buf.h"
#include "base/mem.h"
#include "feed/id.h"

enum kind {
    KIND_NEWER = 1,
    KIND_NEXT = 2,
    KIND_NEXT_OF_POLL = 3,
    KIND_NEXT_OF_LIST = 4,
};

enum {
    NUMBERS_MAX = 3,
    CHECKSUM_SIZE = 3,
    BYTES_MAX = 1 + 8 * NUMBERS_MAX + CHECKSUM_SIZE,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

static size_t pack(uint8_t bytes[BYTES_MAX], enum kind kind, const int64_t *numbers, size_t count)
{
    size_t size = 0;
    bytes[size++] = (uint8_t)kind;
    for (size_t i = 0; i < count; i++, size += 8)
        be64_store(bytes + size, numbers[i]);
    uint64_t checksum = XXH3_64bits(bytes, size);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        bytes[size++] = (uint8_t)(checksum >> 8 * i);
    return size;
}

static struct cursor_text encode(enum kind kind, const int64_t *numbers, size_t count)
{
    uint8_t bytes[BYTES_MAX];
    struct cursor_text cursor;
    size_t size = pack(bytes, kind, numbers, count);
    sodium_bin2base64(cursor.text, sizeof cursor.text, bytes, size, BASE64);
    return cursor;
}

static bool decode(const char *cursor, enum kind kind, int64_t *numbers, size_t count)
{
    uint8_t bytes[BYTES_MAX] = {0};
    size_t size;
    if (sodium_base642bin(bytes, sizeof bytes, cursor, strlen(cursor), NULL, &size, NULL, BASE64) !=
        0)
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = be64_load(bytes + 1 + 8 * i);
    uint8_t expected[BYTES_MAX];
    return pack(expected, kind, numbers, count) == size && memcmp(expected, bytes, size) == 0;
}

struct walk walk_from_top(void)
{
    return (struct walk){.window = {.before = ID_MAX}};
}

bool walk_from_newer(struct walk *walk, const char *cursor)
{
    int64_t since;
    if (!decode(cursor, KIND_NEWER, &since, 1) || since < 0)
        return false;
    *walk = (struct walk){
        .window = {.after = since, .before = ID_MAX, .polling = true},
        .newer = since,
    };
    return true;
}

void walk_begin(struct walk *walk, int64_t settled, bool partial)
{
    bool held = walk->begun || (partial && walk->window.polling);
    if (!held && settled > walk->newer)
        walk->newer = settled;
    walk->begun = true;
}

struct cursor_text walk_to_newer(const struct walk *walk)
{
    return encode(KIND_NEWER, &walk->newer, 1);
}

struct cursor_text walk_to_next(const struct walk *walk)
{
    int64_t numbers[] = {walk->window.before, walk->newer, walk->window.after};
    return walk->window.polling ? encode(KIND_NEXT_OF_POLL, numbers, 3)
                                : encode(KIND_NEXT, numbers, 2);
}

bool walk_from_next(struct walk *walk, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX] = {0};
    bool polling = !decode(cursor, KIND_NEXT, numbers, 2);
    if (polling && !decode(cursor, KIND_NEXT_OF_POLL, numbers, 3))
        return false;
    *walk = (struct walk){
        .window = {.before = numbers[0], .after = numbers[2], .polling = polling},
        .newer = numbers[1],
        .begun = true,
    };
    return walk->window.before > 0 && walk->window.after >= 0 && walk->newer >= 0;
}

struct cursor_text list_position_to_next(const struct list_position *position)
{
    int64_t numbers[] = {position->since, position->user};
    return encode(KIND_NEXT_OF_LIST, numbers, ARRAY_SIZE(numbers));
}

bool list_position_from_next(struct list_position *position, const char *cursor)
{
    int64_t numbers[2];
    if (!decode(cursor, KIND_NEXT_OF_LIST, numbers, ARRAY_SIZE(numbers)))
        return false;
    *position = (struct list_position){.since = numbers[0], .user = numbers[1]};
    return true;
}
