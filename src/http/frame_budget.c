#include "http/frame_budget.h"

#include <sys/param.h>

enum {
    RESETS_MAX = 300, /* a proxy's clients may all leave at once, and it has 100 on a connection */
    CONTROL_FRAMES_MAX = 1000,
    REFILL_MS = 10, /* for one of each */
    EARNED_MAX = 20000,
    EARNED_BY_ANSWER = 8,
    BYTES_THAT_EARN_ONE = 256,
    STATIC_CONTENT_LENGTH = 28,
};

static void refill(struct frame_budget *budget, int64_t now_ms)
{
    int64_t due = (now_ms - budget->refilled_ms) / REFILL_MS;
    budget->refilled_ms += due * REFILL_MS;
    budget->resets = MAX(budget->resets - due, 0);
    if (budget->control_frames > 0)
        budget->control_frames = MAX(budget->control_frames - due, 0);
}

bool frame_budget_spend_reset(struct frame_budget *budget, int64_t now_ms)
{
    refill(budget, now_ms);
    return ++budget->resets <= RESETS_MAX;
}

bool frame_budget_spend_control(struct frame_budget *budget, int64_t now_ms)
{
    refill(budget, now_ms);
    return ++budget->control_frames <= CONTROL_FRAMES_MAX;
}

void frame_budget_earn(struct frame_budget *budget, size_t bytes_sent)
{
    int64_t earned = EARNED_BY_ANSWER + (int64_t)(bytes_sent / BYTES_THAT_EARN_ONE);
    budget->control_frames = MAX(budget->control_frames - earned, -EARNED_MAX);
}

/* An integer whose first byte has `bits` of it, as in RFC 7541. One that is cut off is too large.
 */
static size_t take_integer(const uint8_t **at, const uint8_t *end, int bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    size_t value = *(*at)++ & mask;
    if (value < mask)
        return value;
    for (int shift = 0; *at < end && shift < 35; shift += 7) {
        value += (size_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            return value;
    }
    return SIZE_MAX;
}

static void skip_string(const uint8_t **at, const uint8_t *end)
{
    size_t size = *at < end ? take_integer(at, end, 7) : 0;
    *at += MIN(size, (size_t)(end - *at));
}

struct header_survey header_block_survey(const uint8_t *block, size_t size)
{
    struct header_survey survey = {0};
    for (const uint8_t *at = block, *end = block + size; at < end; survey.fields++) {
        int bits = *at >= 0x80 ? 7 : *at >= 0x40 ? 6 : *at >= 0x20 ? 5 : 4;
        size_t index = take_integer(&at, end, bits);
        if (bits == 7 || bits == 5) /* a whole field from a table, or a new size of the table */
            continue;
        survey.lengths += index == STATIC_CONTENT_LENGTH;
        if (index == 0)
            skip_string(&at, end);
        skip_string(&at, end);
    }
    return survey;
}
