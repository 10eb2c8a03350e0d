#include "feed/cursor.h"

#include <sodium.h>
#include <sys/param.h>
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
    KIND_NEXT_OF_THREAD = 7,
};

/* The first byte has the kind in its low bits, then these, and then the first two exclusions. */
enum {
    KIND_MASK = 7,
    EXCLUDES_OUTSIDE_REPLIES = 8,
    HAS_GIVEN_POSTS = 16, /* their count follows, and then the age and the id of each */
    KEEPS_REPEATS = 32,
    EXCLUDE_SHIFT = 6,
};

enum {
    WALK_NUMBERS = 3,
    NUMBERS_MAX = WALK_NUMBERS + RANK_WINDOW,
    GIVEN_POST_SIZE = 1 + 8,
    CHECKSUM_SIZE = 3,
    BYTES_MAX = 2 + GIVEN_POST_SIZE * REPEAT_WINDOW + 8 * NUMBERS_MAX + CHECKSUM_SIZE,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

_Static_assert((int)NUMBERS_MAX >= (int)CURSOR_NUMBERS_MAX, "a thread's cursor must fit");

/* What a cursor holds. Only a `next` of posts has a walk, for the rules of what it leaves out. */
struct parts {
    enum kind kind;
    size_t count;
    const int64_t *numbers;
    const struct walk *walk;
};

static size_t pack_rules(uint8_t bytes[BYTES_MAX], const struct walk *walk)
{
    bytes[0] |= (uint8_t)(walk->exclude << EXCLUDE_SHIFT | walk->keeps_repeats * KEEPS_REPEATS);
    bytes[0] |= walk->exclude & EXCLUDE_OUTSIDE_REPLIES ? EXCLUDES_OUTSIDE_REPLIES : 0;
    size_t size = 2;
    for (size_t age = 0; age < MIN(walk->given.count, REPEAT_WINDOW); age++) {
        if (given_posts_at(&walk->given, age) == 0)
            continue;
        bytes[size] = (uint8_t)age;
        be64_store(bytes + size + 1, given_posts_at(&walk->given, age));
        size += GIVEN_POST_SIZE;
    }
    if (size == 2)
        return 1;
    bytes[0] |= HAS_GIVEN_POSTS;
    bytes[1] = (uint8_t)(size / GIVEN_POST_SIZE);
    return size;
}

static size_t pack(uint8_t bytes[BYTES_MAX], struct parts parts)
{
    bytes[0] = (uint8_t)parts.kind;
    size_t size = parts.walk != NULL ? pack_rules(bytes, parts.walk) : 1;
    for (size_t i = 0; i < parts.count; i++, size += 8)
        be64_store(bytes + size, parts.numbers[i]);
    uint64_t checksum = XXH3_64bits(bytes, size);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        bytes[size++] = (uint8_t)(checksum >> 8 * i);
    return size;
}

static struct cursor_text encode(struct parts parts)
{
    uint8_t bytes[BYTES_MAX];
    struct cursor_text cursor;
    sodium_bin2base64(cursor.text, sizeof cursor.text, bytes, pack(bytes, parts), BASE64);
    return cursor;
}

static void encode_into(struct buf *cursor, struct parts parts)
{
    uint8_t bytes[BYTES_MAX];
    char text[sodium_base64_ENCODED_LEN(BYTES_MAX, BASE64)];
    size_t size = pack(bytes, parts);
    sodium_bin2base64(text, sodium_base64_ENCODED_LEN(size, BASE64), bytes, size, BASE64);
    buf_add_string(cursor, text);
}

/* Returns where the numbers start. What does not fit is caught by packing it again. */
static size_t unpack_rules(struct walk *walk, const uint8_t *bytes, size_t size)
{
    *walk = (struct walk){.exclude = bytes[0] >> EXCLUDE_SHIFT,
                          .keeps_repeats = bytes[0] & KEEPS_REPEATS};
    walk->exclude |= bytes[0] & EXCLUDES_OUTSIDE_REPLIES ? EXCLUDE_OUTSIDE_REPLIES : 0;
    if (!(bytes[0] & HAS_GIVEN_POSTS))
        return 1;
    size_t at = 2;
    walk->given.count = REPEAT_WINDOW;
    for (size_t i = 0; i < bytes[1] && at + GIVEN_POST_SIZE <= size; i++, at += GIVEN_POST_SIZE)
        walk->given.originals[REPEAT_WINDOW - 1 - bytes[at] % REPEAT_WINDOW] =
            be64_load(bytes + at + 1);
    return at;
}

/* The kind is 0 unless the text is a cursor. `walk` gets its rules, or is NULL if it may have none.
 */
static struct parts decode(const char *cursor, int64_t numbers[NUMBERS_MAX], struct walk *walk)
{
    uint8_t bytes[BYTES_MAX];
    uint8_t expected[BYTES_MAX];
    size_t size;
    if (sodium_base642bin(bytes, sizeof bytes, cursor, strlen(cursor), NULL, &size, NULL, BASE64) !=
            0 ||
        size <= CHECKSUM_SIZE)
        return (struct parts){0};
    struct parts parts = {(enum kind)(bytes[0] & KIND_MASK), 0, numbers, walk};
    for (size_t at = walk != NULL ? unpack_rules(walk, bytes, size) : 1;
         at + 8 <= size && parts.count < NUMBERS_MAX; at += 8)
        numbers[parts.count++] = be64_load(bytes + at);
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
    struct parts parts = decode(cursor, numbers, NULL);
    if (!is(parts, KIND_NEWER, 1) || numbers[0] < 0)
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
    return encode((struct parts){KIND_NEWER, 1, &walk->newer, NULL});
}

void walk_to_next(const struct walk *walk, struct buf *cursor)
{
    int64_t numbers[] = {walk->window.before, walk->newer, walk->window.after};
    encode_into(cursor, walk->window.polling ? (struct parts){KIND_NEXT_OF_POLL, 3, numbers, walk}
                                             : (struct parts){KIND_NEXT, 2, numbers, walk});
}

static bool resume_walk(struct walk *walk, struct parts parts, bool polling)
{
    const int64_t *numbers = parts.numbers;
    walk->window = (struct window){
        .before = numbers[0], .after = parts.count > 2 ? numbers[2] : 0, .polling = polling};
    walk->newer = numbers[1];
    walk->begun = true;
    return walk->window.before > 0 && walk->window.after >= 0 && walk->newer >= 0;
}

bool walk_from_next(struct walk *walk, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers, walk);
    bool polling = is(parts, KIND_NEXT_OF_POLL, 3);
    return (polling || is(parts, KIND_NEXT, 2)) && resume_walk(walk, parts, polling);
}

void walk_to_ranked(const struct walk *walk, const struct numbers *left, struct buf *cursor)
{
    int64_t numbers[NUMBERS_MAX] = {walk->window.before, walk->newer, walk->window.after};
    for (size_t i = 0; i < left->count; i++)
        numbers[WALK_NUMBERS + i] = left->items[i];
    encode_into(cursor, (struct parts){walk->window.polling ? KIND_RANKED_POLL : KIND_RANKED,
                                       WALK_NUMBERS + left->count, numbers, walk});
}

bool walk_from_ranked(struct walk *walk, struct numbers *left, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers, walk);
    bool polling = parts.kind == KIND_RANKED_POLL;
    if ((!polling && parts.kind != KIND_RANKED) || parts.count < WALK_NUMBERS ||
        !resume_walk(walk, parts, polling))
        return false;
    left->count = 0;
    for (size_t i = WALK_NUMBERS; i < parts.count; i++) {
        if (numbers[i] <= 0)
            return false;
        numbers_add(left, numbers[i]);
    }
    return true;
}

struct cursor_text list_position_to_next(const struct list_position *position)
{
    int64_t numbers[] = {position->since, position->user};
    return encode((struct parts){KIND_NEXT_OF_LIST, ARRAY_SIZE(numbers), numbers, NULL});
}

bool list_position_from_next(struct list_position *position, const char *cursor)
{
    int64_t numbers[NUMBERS_MAX];
    struct parts parts = decode(cursor, numbers, NULL);
    if (!is(parts, KIND_NEXT_OF_LIST, 2))
        return false;
    *position = (struct list_position){.since = numbers[0], .user = numbers[1]};
    return true;
}

void thread_position_to_next(const struct numbers *numbers, struct buf *cursor)
{
    encode_into(cursor, (struct parts){KIND_NEXT_OF_THREAD, numbers->count, numbers->items, NULL});
}

bool thread_position_from_next(struct numbers *numbers, const char *cursor)
{
    int64_t read[NUMBERS_MAX];
    struct parts parts = decode(cursor, read, NULL);
    for (size_t i = 0; i < parts.count; i++)
        numbers_add(numbers, read[i]);
    return parts.kind == KIND_NEXT_OF_THREAD;
}
