/* A cursor that is accepted is one that feedd would write, and a walk from it stays in bounds. */
#include "feed/cursor.h"
#include "feed/rank.h"
#include "fuzz.h"

static void check_walk(const struct walk *walk)
{
    struct merge merge;
    merge_init(&merge, &walk->window, 1);
    struct window rest = merge_rest(&merge, 0);
    assert(walk->newer >= 0 && rest.after >= 0 && window_is_empty(&rest));
}

static void check_text(const char *text)
{
    struct walk walk;
    struct list_position position;
    struct buf again = {0};
    int kinds = 0;
    if (walk_from_next(&walk, text)) {
        walk_to_next(&walk, &again);
        assert(strcmp(again.data, text) == 0);
        check_walk(&walk);
        kinds++;
    }
    if (walk_from_newer(&walk, text)) {
        assert(strcmp(walk_to_newer(&walk).text, text) == 0);
        check_walk(&walk);
        kinds++;
    }
    if (list_position_from_next(&position, text)) {
        assert(strcmp(list_position_to_next(&position).text, text) == 0);
        kinds++;
    }
    struct numbers left = {0};
    if (walk_from_ranked(&walk, &left, text)) {
        walk_to_ranked(&walk, &left, &again);
        assert(strcmp(again.data, text) == 0);
        check_walk(&walk);
        kinds++;
    }
    numbers_fini(&left);
    buf_fini(&again);
    assert(kinds <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_copy(data, size);
    check_text(text);
    free(text);

    /* A mutation rarely passes the checksum, but anyone can compute one for any numbers. */
    int64_t numbers[3] = {0};
    memcpy(numbers, data, size < sizeof numbers ? size : sizeof numbers);
    struct walk forged = {.window = {numbers[0], numbers[1], size % 2}, .newer = numbers[2]};
    for (size_t at = 0; at + 8 <= size; at += 8)
        given_posts_add(&forged.given, be64_load(data + at));
    struct buf next = {0};
    walk_to_next(&forged, &next);
    check_text(next.data);
    buf_fini(&next);
    struct numbers left = {0};
    struct buf ranked = {0};
    numbers_add_packed(&left, data,
                       size < sizeof(int64_t[RANK_WINDOW]) ? size : sizeof(int64_t[RANK_WINDOW]));
    walk_to_ranked(&forged, &left, &ranked);
    check_text(ranked.data);
    numbers_fini(&left);
    buf_fini(&ranked);
    check_text(walk_to_newer(&forged).text);
    check_text(list_position_to_next(&(struct list_position){numbers[0], numbers[1]}).text);
    return 0;
}
