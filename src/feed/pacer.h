/*
 * Decides whether a small batch waits for more calls to share its commit or its round trip.
 *
 * Waiting pays where calls keep coming from many users. It only does harm where a few clients each
 * wait for their answer before they call again, since nothing more can come. So a batch waits only
 * while calls overlap, and each wait in a row that ends in silence doubles a rest. That wait has
 * also counted the clients, and during the rest a batch waits only until nearly all are back.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero, with a gap, has seen no call. */
struct pacer {
    int64_t gap_us;
    int64_t crowded_until_us;
    int64_t rest_until_us;
    int64_t rest_us;
    int64_t doze_until_us;
    int64_t last_call_us;
    int64_t waiting_since_us; /* or 0, if no wait is to be judged */
    size_t unsent;
    size_t clients; /* that were unsent when the rest began */
};

/* `overlaps` if an earlier call has not been answered yet. */
void pacer_note_call(struct pacer *pacer, int64_t now_us, bool overlaps);

/* For a small batch that could be sent now. */
bool pacer_should_wait(struct pacer *pacer, int64_t now_us);

/*
 * Whether the caller may leave new calls unread until the wait ends. Such a wait cannot be judged,
 * since all its calls seem to come late. So it needs a recent one that was judged, and paid.
 */
bool pacer_may_doze(struct pacer *pacer, int64_t now_us);

void pacer_note_send(struct pacer *pacer, int64_t now_us, size_t calls);

/*
 * How long the next completions gather, after `count` have come in `took_us`. At a high rate a
 * short gap fills a commit too, and the settled point then passes a burst soon after its end.
 */
int completion_gap_ms(size_t count, int64_t took_us);
