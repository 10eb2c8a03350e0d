/* The processes that are alive, as they have reported. A result must live until `done`. */
#pragma once

#include "feed/traffic.h"
#include "store/pg/store.h"

struct live_process {
    int64_t id;
    const char *role;
    const char *host;
    int64_t pid;
    const char *version;
    const char *url;          /* NULL for a worker */
    const char *fingerprints; /* see settings_fingerprints() */
    int64_t started_ms;
    int64_t settings_version;
    int64_t settled;
    struct traffic traffic;
};

struct process_list {
    struct live_process *processes;
    size_t count;
    PGresult *rows; /* holds the strings */
};

/* Those that have reported in the last 3 s. Either way the caller ends with process_list_fini(). */
void process_list_read(struct store *store, struct process_list *live, done_fn *done,
                       void *context);
void process_list_fini(struct process_list *live);

/* Asks every process to read every server once more, and then to report the number `*request`. */
void process_list_request_catch_up(struct store *store, int64_t *request, done_fn *done,
                                   void *context);

/* If a live process has not reported `request`, `late` names it. Otherwise `late` is cleared. */
void process_list_find_late(struct store *store, int64_t request, struct error *late, done_fn *done,
                            void *context);
