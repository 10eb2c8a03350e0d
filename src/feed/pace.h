/* How often feedd speaks to its servers. The cost model counts with the same figures as they run
 * by. */
#pragma once

enum {
    TICK_INTERVAL_MS = 100,
    HINT_GAP_MS = 5,               /* however many hints come, ticks are at least this far apart */
    WORKER_TICK_INTERVAL_MS = 500, /* a process that serves no API needs only the settings */

    READ_GAP_MS = 4,         /* between small batches of reads from Redis */
    READS_WORTH_A_TRIP = 16, /* so many do not wait for that gap to end */

    WRITE_GAP_MS = 8,      /* between small commits of one statement */
    MESSAGE_GAP_MS = 4,    /* the same for messages, which someone is waiting for */
    LIKE_GAP_MS = 80,      /* the same for likes, which are many, and which clients show at once */
    INBOX_GAP_MS = 40,     /* only the settled point waits for most writes to inboxes */
    COMPLETE_GAP_MS = 100, /* or for a row to be deleted */

    /* So many calls end the first three of these gaps. The last two gather a full batch. */
    CALLS_WORTH_A_COMMIT = 32,

    /* In a flood every request waits anyway, and what larger commits save serves more pages. */
    FLOOD_GAP_MS = 32,
    FLOOD_BATCH_FACTOR = 4,

    /* Each message starts a round of fan-out, or a tick in every API. */
    SEND_GAP_MS = 45,
    JOBS_WORTH_A_MESSAGE = 8, /* so many wait only for the shorter gap */
    BUSY_SEND_GAP_MS = 15,

    PENDING_MS = 400, /* changed counts wait this long for others to share their log entry */

    CHUNK_MAX = 8192, /* followers of one author that fan-out reads at a time */
};
