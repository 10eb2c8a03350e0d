/*
 * What one HTTP/2 connection may make feedd do beyond answering its requests. A client that is over
 * any of these bounds loses the connection. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HEADER_BLOCK_SIZE_MAX = 128 * 1024,
    HEADER_FIELDS_MAX = 256, /* one byte can stand for a field of 4 KB, so bytes are no bound */
};

/* Zero is a full one. Each figure is what has been spent, and time pays it back. */
struct frame_budget {
    int64_t resets;
    int64_t control_frames; /* below zero, answers have earned more than was spent */
    int64_t refilled_ms;
};

/* For a request that ends before it is answered, whichever side resets it. False if it is over. */
bool frame_budget_spend_reset(struct frame_budget *budget, int64_t now_ms);

/* For a frame that carries no part of a request. */
bool frame_budget_spend_control(struct frame_budget *budget, int64_t now_ms);

/* An answer, or a piece of one, calls for window updates and pings. */
void frame_budget_earn(struct frame_budget *budget, size_t bytes_sent);

struct header_survey {
    size_t fields;
    size_t lengths; /* fields that name Content-Length by HPACK's static table */
};

/* Counts the fields of an HPACK block without decoding them. */
struct header_survey header_block_survey(const uint8_t *block, size_t size);
