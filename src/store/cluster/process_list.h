/* The processes that are alive, as tools see them. These calls wait for their answer. */
#pragma once

#include "feed/traffic.h"
#include "store/pg/store.h"

struct roster_process {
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

struct roster {
    struct roster_process *processes;
    size_t count;
    PGresult *rows; /* holds the strings */
};

/* Those that have reported in the last 3 s. Either way the caller ends with roster_fini(). */
bool roster_read(struct store *store, struct roster *roster, struct error *error);
void roster_fini(struct roster *roster);

/* Asks every process to read every server once more, and then to report `*roll_call`. */
bool roster_raise_roll_call(struct store *store, int64_t *roll_call, struct error *error);

/* False with STATUS_OVERLOADED, and the name of a process, while a live one has not reported it. */
bool roster_check_roll_call(struct store *store, int64_t roll_call, struct error *error);
