#include "feed/pacer.h"

#include <sys/param.h>

#include "feed/pace.h"

enum {
    CROWDED_US = 250 * 1000,
    REST_GAPS_MAX = 32,
    DOZE_GAPS = 32,
    COMPLETIONS_WORTH_A_COMMIT = 100,
};

void pacer_note_call(struct pacer *pacer, int64_t now_us, bool overlaps)
{
    pacer->unsent++;
    pacer->last_call_us = now_us;
    if (overlaps)
        pacer->crowded_until_us = now_us + CROWDED_US;
}

bool pacer_should_wait(struct pacer *pacer, int64_t now_us)
{
    if (now_us >= pacer->crowded_until_us)
        return false;
    if (now_us < pacer->rest_until_us)
        return pacer->unsent < pacer->clients - pacer->clients / 8;
    if (pacer->waiting_since_us == 0)
        pacer->waiting_since_us = now_us;
    return true;
}

bool pacer_may_doze(struct pacer *pacer, int64_t now_us)
{
    if (now_us >= pacer->doze_until_us)
        return false;
    pacer->waiting_since_us = 0;
    return true;
}

/* A short wait can show that calls keep coming, but it takes half a gap to show that they stop. */
static void judge_wait(struct pacer *pacer, int64_t now_us, int64_t waited_us)
{
    bool has_paid = now_us - pacer->last_call_us < waited_us / 2;
    if (has_paid && waited_us >= pacer->gap_us / 4)
        pacer->doze_until_us = now_us + DOZE_GAPS * pacer->gap_us;
    if (waited_us < pacer->gap_us / 2)
        return;
    if (has_paid) {
        pacer->rest_us = 0;
        return;
    }
    pacer->clients = pacer->unsent;
    pacer->rest_until_us = now_us + pacer->rest_us;
    pacer->rest_us = MIN(2 * pacer->rest_us + pacer->gap_us, REST_GAPS_MAX * pacer->gap_us);
}

/* A call may be sent more than once. */
void pacer_note_send(struct pacer *pacer, int64_t now_us, size_t calls)
{
    if (pacer->waiting_since_us != 0)
        judge_wait(pacer, now_us, now_us - pacer->waiting_since_us);
    pacer->waiting_since_us = 0;
    pacer->unsent -= MIN(calls, pacer->unsent);
}

int completion_gap_ms(size_t count, int64_t took_us)
{
    int64_t filling_ms = took_us / 1000 * COMPLETIONS_WORTH_A_COMMIT / (int64_t)count;
    return (int)MIN(MAX(filling_ms, WRITE_GAP_MS), COMPLETE_GAP_MS);
}
