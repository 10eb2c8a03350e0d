#include "threads/tree_walk.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/cursor.h"

enum {
    FRAME_NUMBERS = 3,
    HEAD_NUMBERS = 2,
    FRAMES_MAX = (CURSOR_NUMBERS_MAX - HEAD_NUMBERS) / FRAME_NUMBERS - 1,
};

static void add_item(struct buf *items, enum tree_item_kind kind, int64_t parent, int64_t id,
                     int64_t depth)
{
    struct tree_item item = {kind, parent, id, .depth = depth};
    buf_add(items, &item, sizeof item);
}

static void replace_items(struct tree_walk *walk, struct buf *items)
{
    tree_walk_fini(walk);
    walk->items = (void *)items->data;
    walk->count = items->size / sizeof *walk->items;
}

void tree_walk_start(struct tree_walk *walk, int64_t post)
{
    struct buf items = {0};
    add_item(&items, TREE_GAP, post, 0, 1);
    replace_items(walk, &items);
    walk->top = post;
}

/* Turns the items from `first` on into one for each level. The first at a level covers the others.
 */
static void fold(struct tree_walk *walk, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < walk->count; i++) {
        if (kept > first && walk->items[i].depth >= walk->items[kept - 1].depth)
            continue;
        walk->items[kept] = walk->items[i];
        if (walk->items[kept].kind == TREE_REPLY)
            walk->items[kept].kind = TREE_GAP;
        kept++;
    }
    walk->count = kept;
}

bool tree_walk_ask(struct tree_walk *walk, size_t replies)
{
    bool has_any = false;
    size_t known = 0;
    size_t at = 0;
    for (; at < walk->count && known <= replies; at++) {
        struct tree_item *item = &walk->items[at];
        known += item->kind == TREE_REPLY;
        item->wanted = item->kind == TREE_REPLY ? 0 : replies + 2 - known;
        has_any = has_any || item->wanted > 0;
    }
    fold(walk, at);
    return has_any;
}

/* The last that was wanted only shows that there are more. */
static void add_children(struct buf *items, struct tree_item *gap, int64_t top)
{
    numbers_sort(&gap->found);
    for (size_t i = 0; i < MIN(gap->found.count, gap->wanted); i++) {
        int64_t id = gap->found.items[i];
        if (i + 1 == gap->wanted) {
            add_item(items, TREE_GAP, gap->parent, id, gap->depth);
        } else if (id != top) {
            add_item(items, TREE_REPLY, gap->parent, id, gap->depth);
            add_item(items, TREE_GAP, id, 0, gap->depth + 1);
        }
    }
}

static void add_level_above(struct buf *items, const struct tree_item *climb)
{
    if (climb->found.count == 0)
        return;
    add_item(items, TREE_GAP, climb->found.items[0], climb->id + 1, climb->depth);
    if (climb->depth > 1)
        add_item(items, TREE_CLIMB, 0, climb->found.items[0], climb->depth - 1);
}

void tree_walk_learn(struct tree_walk *walk)
{
    struct buf items = {0};
    for (struct tree_item *item = walk->items; item < walk->items + walk->count; item++) {
        if (item->wanted == 0)
            buf_add(&items, item, sizeof *item);
        else if (item->kind == TREE_GAP)
            add_children(&items, item, walk->top);
        else
            add_level_above(&items, item);
    }
    replace_items(walk, &items);
}

size_t tree_walk_take(struct tree_walk *walk, struct tree_item *replies, size_t most)
{
    size_t count = 0;
    for (; count < MIN(most, walk->count) && walk->items[count].kind == TREE_REPLY; count++)
        replies[count] = walk->items[count];
    walk->count -= count;
    if (count > 0)
        memmove(walk->items, walk->items + count, walk->count * sizeof *walk->items);
    return count;
}

int64_t tree_walk_visit(struct tree_walk *walk, int64_t depth, bool is_shown)
{
    int64_t shown_above = MIN(walk->shown_depth, depth - 1);
    walk->shown_depth = is_shown ? depth : shown_above;
    return depth - 1 - shown_above;
}

/* A climb is written as a gap that has no parent. */
void tree_walk_to_next(struct tree_walk *walk, struct buf *cursor)
{
    fold(walk, 0);
    if (walk->count > FRAMES_MAX + 1) {
        const struct tree_item *last = &walk->items[FRAMES_MAX - 1];
        walk->items[FRAMES_MAX] =
            (struct tree_item){TREE_CLIMB, 0, last->parent, .depth = last->depth - 1};
        walk->count = FRAMES_MAX + 1;
    }
    struct numbers numbers = {0};
    numbers_add(&numbers, walk->top);
    numbers_add(&numbers, walk->shown_depth);
    for (size_t i = 0; i < walk->count; i++) {
        numbers_add(&numbers, walk->items[i].parent);
        numbers_add(&numbers, walk->items[i].id);
        numbers_add(&numbers, walk->items[i].depth);
    }
    thread_position_to_next(&numbers, cursor);
    numbers_fini(&numbers);
}

/* As fold() leaves them, each is less deep than the last, and only the last can be a climb. */
static bool is_valid_frame(const int64_t *frame, int64_t below_depth, bool is_last)
{
    return (frame[0] > 0 || (frame[0] == 0 && is_last)) && frame[1] >= 0 && frame[1] < INT64_MAX &&
           frame[2] > 0 && frame[2] < below_depth;
}

bool tree_walk_from_next(struct tree_walk *walk, const char *cursor)
{
    struct numbers numbers = {0};
    struct buf items = {0};
    bool valid = thread_position_from_next(&numbers, cursor) &&
                 numbers.count % FRAME_NUMBERS == HEAD_NUMBERS && numbers.items[1] >= 0;
    for (size_t i = HEAD_NUMBERS; valid && i < numbers.count; i += FRAME_NUMBERS) {
        const int64_t *frame = &numbers.items[i];
        valid = is_valid_frame(frame, i > HEAD_NUMBERS ? frame[-1] : INT32_MAX,
                               i + FRAME_NUMBERS == numbers.count);
        add_item(&items, frame[0] != 0 ? TREE_GAP : TREE_CLIMB, frame[0], frame[1], frame[2]);
    }
    if (valid) {
        replace_items(walk, &items);
        walk->top = numbers.items[0];
        walk->shown_depth = numbers.items[1];
    } else {
        buf_fini(&items);
    }
    numbers_fini(&numbers);
    return valid;
}

void tree_walk_fini(struct tree_walk *walk)
{
    for (size_t i = 0; i < walk->count; i++)
        numbers_fini(&walk->items[i].found);
    free(walk->items);
    walk->items = NULL;
    walk->count = 0;
}
