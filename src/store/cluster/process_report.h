/* A process's own row in the list of processes. */
#pragma once

#include "feed/traffic.h"
#include "store/pg/store.h"

struct process_report {
    int64_t id;
    const char *role;
    const char *host;
    int64_t pid;
    const char *url;
    const char *fingerprints;
    int64_t settings_version;
    int64_t settled;
    int64_t catch_up_request;
    struct traffic traffic;
    int64_t shard_calls[SHARD_COUNT]; /* in a minute */
};

void process_report_send(struct store *store, const struct process_report *report, done_fn *done,
                         void *context);
void process_report_withdraw(struct store *store, int64_t process, done_fn *done, void *context);
