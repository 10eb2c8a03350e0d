#include "feed/cursor.h"

#include <sodium.h>
#include <xxhash.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feed/rank.h"

enum kind {
    KIND_NEWER = 1,
    KIND_NEXT = 2,
    KIND_NEXT_OF_POLL = 3,
    KIND_NEXT_OF_LIST = 4,
    KIND_RANKED = 5,
    KIND_RANKED_POLL = 6,
};

enum {
    KIND_BITS = 6,
    WALK_NUMBERS = 3,
    NUMBERS_MAX = WALK_NUMBERS + RANK_WINDOW,
    CHECKSUM_SIZE = 3,
    BYTES_MAX = 1 + 8 * NUMBERS_MAX + CHECKSUM_SIZE,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

/* What a cursor holds. */
struct parts {
    enum kind kind;
    unsigned exclude;
    size_t count;
    const int64_t *numbers;
};

static size_t pack(uint8_t bytes[BYTES_MAX], struct parts parts)
{
    size_t size = 0;
    bytes[size++] = (uint8_t)(parts.kind | parts.exclude << KIND_BITS);
    for (size_t i = 0; i < parts.count; i++, size += 8)
        be64_store(bytes + size, parts.numbers[i]);
    uint64_t checksum = XXH3_64bits(bytes, size);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        bytes[size++] = (uint8_t)(checksum >> 8 * i);
    return size;
}

static void encode_into(char *text, size_t capacity, struct parts parts)
{
    uint8_t bytes[BYTES_MAX];
    sodium_bin2base64(text, capacity, bytes, pack(bytes, parts), BASE64);
}

static struct cursor_text encode(struct parts parts)
{
    struct cursor_text cursor;
    encode_into(cursor.text, sizeof cursor.text, parts);
    return cursor;
}

/* The kind is 0 unless the text is a cursor. */
static struct parts decode(const char *cursor, int64_t numbers[NUMBERS_MAX])
{
    uint8_t bytes[BYTES_MAX];
    uint8_t expected[BYTES_MAX];
    size_t size;
    if (sodium_base642bin(bytes, sizeof bytes, cursor, strlen(cursor), NULL, &size, NULL, BASE64) !=
            0 ||
        size <= CHECKSUM_SIZE)
        return (struct parts){0};
    struct parts parts = {(enum kind)(bytes[0] % (1 << KIND_BITS)), bytes[0] >> KIND_BITS,
                          (size - 1 - CHECKSUM_SIZE) / 8, numbers};
    for (size_t i = 0; i < parts.count; i++)
        numbers[i] = be64_load(bytes + 1 + 8 * i);
    bool intact = pack(expected, parts) == size && memcmp(expected, bytes, size) == 0;
    return intact ? parts : (struct parts){0};
}

static bool is(struct parts parts, enum kind kind, size_t count)
{
    return parts.kind == kind && parts.count == count;
}

struct walk walk_from_top(void)
{
    return (struct walk){.window = {.before = ID_MAX}};
}

struct walk walk_since(int64_t newer)
{
    return (struct walk){.window = {.after = newer, .before = ID_MAX, .polling = true},
                         .newer = newer};
}

bool walk_from_newer(struct walk *walk, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers);
    if (!is(parts, KIND_NEWER, 1) || parts.exclude != 0 || numbers[0] < 0)
        return false;
    *walk = walk_since(numbers[0]);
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
    return encode((struct parts){KIND_NEWER, 0, 1, &walk->newer});
}

struct cursor_text walk_to_next(const struct walk *walk)
{
    int64_t numbers[] = {walk->window.before, walk->newer, walk->window.after};
    return encode(walk->window.polling
                      ? (struct parts){KIND_NEXT_OF_POLL, walk->exclude, 3, numbers}
                      : (struct parts){KIND_NEXT, walk->exclude, 2, numbers});
}

static bool resume_walk(struct walk *walk, struct parts parts, bool polling)
{
    const int64_t *numbers = parts.numbers;
    *walk = (struct walk){
        .window = {.before = numbers[0],
                   .after = parts.count > 2 ? numbers[2] : 0,
                   .polling = polling},
        .newer = numbers[1],
        .begun = true,
        .exclude = parts.exclude,
    };
    return walk->window.before > 0 && walk->window.after >= 0 && walk->newer >= 0;
}

bool walk_from_next(struct walk *walk, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers);
    bool polling = is(parts, KIND_NEXT_OF_POLL, 3);
    return (polling || is(parts, KIND_NEXT, 2)) && resume_walk(walk, parts, polling);
}

void walk_to_ranked(const struct walk *walk, const struct numbers *left, struct buf *cursor)
{
    int64_t numbers[NUMBERS_MAX] = {walk->window.before, walk->newer, walk->window.after};
    for (size_t i = 0; i < left->count; i++)
        numbers[WALK_NUMBERS + i] = left->items[i];
    char text[sodium_base64_ENCODED_LEN(BYTES_MAX, BASE64)];
    encode_into(text, sizeof text,
                (struct parts){walk->window.polling ? KIND_RANKED_POLL : KIND_RANKED, walk->exclude,
                               WALK_NUMBERS + left->count, numbers});
    buf_add_string(cursor, text);
}

bool walk_from_ranked(struct walk *walk, struct numbers *left, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers);
    bool polling = parts.kind == KIND_RANKED_POLL;
    if ((!polling && parts.kind != KIND_RANKED) || parts.count < WALK_NUMBERS ||
        !resume_walk(walk, parts, polling))
        return false;
    left->count = 0;
    for (size_t i = WALK_NUMBERS; i < parts.count; i++)
        numbers_add(left, numbers[i]);
    return true;
}

struct cursor_text list_position_to_next(const struct list_position *position)
{
    int64_t numbers[] = {position->since, position->user};
    return encode((struct parts){KIND_NEXT_OF_LIST, 0, ARRAY_SIZE(numbers), numbers});
}

bool list_position_from_next(struct list_position *position, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers);
    if (!is(parts, KIND_NEXT_OF_LIST, 2) || parts.exclude != 0)
        return false;
    *position = (struct list_position){.since = numbers[0], .user = numbers[1]};
    return true;
}
