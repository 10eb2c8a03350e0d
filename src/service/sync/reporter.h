/* Keeps this process's row in the list of processes, which is how `feedctl` sees who has caught up.
 */
#pragma once

#include "service/context/service.h"
#include "store/cluster/process_report.h"

/* The owner zeroes it and sets the first group of fields, with the role and URL of the report. */
struct reporter {
    struct store *store;
    struct lio_loop *loop;
    struct process_report report; /* the owner keeps its figures current */
    lio_fn *on_listed;
    void *context;

    bool listed; /* a report has arrived */
    char host[256];
    char *fingerprints;
    struct traffic_meter meter;
    struct shard_meter shard_meter;
    struct lio_timer timer;
    bool sending;
    bool urgent;
    bool stopping;
};

/* Reports now, and then every second. */
void reporter_start(struct reporter *reporter, const struct process *process);
void reporter_report_now(struct reporter *reporter);

static inline bool reporter_has_started(const struct reporter *reporter)
{
    return reporter->fingerprints != NULL;
}

/* Stops reporting, and asks the store to remove the row. */
void reporter_stop(struct reporter *reporter);
