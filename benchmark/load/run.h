/* One run of load. benchmark/traffic.py writes its scripts and reads its output. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <stdio.h>

#include "base/numbers.h"
#include "script.h"

enum {
    CONNECTIONS_MAX = 256
};

enum kind {
    KIND_PAGE,
    KIND_POST,
    KIND_SIGHTING, /* of a post in its watcher's feed; it starts when the post did */
};

/* The log has one for each answer. Times are those of clock_steady_us(). */
struct record {
    int64_t start_us; /* at a fixed rate, when the request was due, however late it left */
    int64_t end_us;
    int32_t kind;
    int32_t status;
};

struct plan {
    struct numbers ports; /* the connections are dealt out among them */
    size_t connections;
    struct script pages; /* each script starts over at its end */
    struct script posts;
    double post_share;

    double rate;      /* requests a second; 0 for a closed loop */
    size_t clients;   /* of a closed loop: each sends its next request when it has an answer */
    unsigned rest_us; /* between rounds of sending and receiving; it counts as latency */
    double seconds;   /* no request starts after this long, this many, or once `stop` is set */
    size_t count;
    const volatile sig_atomic_t *stop;

    FILE *records;
    FILE *bodies; /* "KIND LINE STATUS BODY" for posts, failures and one page in `sample` */
    size_t sample;
};

/* Returns once every request has its answer and every watched post has been seen. */
void run_plan(const struct plan *plan);
