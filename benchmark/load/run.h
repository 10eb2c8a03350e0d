/* One run of load. benchmark/traffic.py writes its scripts and reads its output. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <stdio.h>

#include "base/numbers.h"
#include "script.h"
#include "visit.h"

enum {
    CONNECTIONS_MAX = 256
};

struct plan {
    struct numbers ports; /* the connections are dealt out among them */
    size_t connections;
    struct script pages; /* each script starts over at its end */
    struct script posts;
    double post_share;

    /*
     * With a `depth` among the habits, each line of `pages` opens a visit, and the rate and the
     * count are of visits. At a fixed rate, their times and readers are drawn at random.
     */
    struct habits habits;
    unsigned think_us; /* from an answer to the visit's next request */
    unsigned seed;

    double rate;      /* requests a second; 0 for a closed loop */
    size_t clients;   /* of a closed loop: each sends its next request when it has an answer */
    unsigned rest_us; /* between rounds of sending and receiving; it counts as latency */
    double seconds;   /* no request starts after this long, this many, or once `stop` is set */
    size_t count;
    const volatile sig_atomic_t *stop;

    FILE *records;
    /*
     * "KIND LINE STATUS BODY" for new posts, failures, and one page or whole visit in `sample`. The
     * lines of a visit stay together, and a like has its post's id for a body.
     */
    FILE *bodies;
    size_t sample;
};

/* Returns once every request has its answer and every watched post has been seen. */
void run_plan(const struct plan *plan);
