/*
 * What a command works with. feedctl has one thread, which turns the loop whenever it waits.
 * A command is a `struct command` (see command.h) that the table in main.c lists.
 */
#pragma once

#include "base/join.h"
#include "base/settings.h"
#include "bus/bus.h"
#include "cache/timelines.h"
#include "command.h"
#include "store/store.h"
#include "terminal.h"

struct ctl {
    struct command_line line; /* the operands, the options and --json */
    const char *config_path;
    struct settings settings;
    struct lio_loop *loop;
    struct store *store;
    struct cluster cluster;
    struct timelines *timelines; /* see ctl_timelines() */
    struct bus *bus;             /* see ctl_bus() */
    struct error bus_error;
};

/* Makes ready what the command in `ctl->line` needs. Either way the caller ends with ctl_fini(). */
bool ctl_init(struct ctl *ctl, struct error *error);
void ctl_fini(struct ctl *ctl);

/* Loads the shard map again, into `cluster` and the store. */
bool ctl_load_cluster(struct ctl *ctl, struct error *error);

/* Waits until no other feedctl is changing the schema or the map. It lasts as long as the store. */
bool ctl_take_turn(struct ctl *ctl, struct error *error);

/* Redis and NATS, each connected at its first use. The bus is NULL if [nats] is not valid. */
struct timelines *ctl_timelines(struct ctl *ctl);
struct bus *ctl_bus(struct ctl *ctl);

/* Asks every process to tick now. It only saves time, and does nothing until NATS is reached. */
void ctl_hint(struct ctl *ctl);

/* Replaces the store with one that waits longer for each answer. */
void ctl_set_query_timeout(struct ctl *ctl, int64_t timeout_ms);

/* Who runs this, for the history of the settings: user@host. */
struct ctl_operator {
    char text[160];
};

struct ctl_operator ctl_operator(void);

/* Waits for one operation: pass ctl_on_done and a zeroed `struct ctl_call`, then ctl_wait(). */
struct ctl_call {
    bool done;
    struct error error;
};

void ctl_on_done(void *context, const struct error *error);
bool ctl_wait(struct ctl *ctl, struct ctl_call *call, struct error *error);

/* Waits for any number of operations, each started with join_done and join_add(&calls->join). */
struct ctl_calls {
    struct ctl_call call;
    struct join join;
};

void ctl_calls_init(struct ctl_calls *calls);
bool ctl_calls_wait(struct ctl *ctl, struct ctl_calls *calls, struct error *error);

/* The user with a name that has been checked. */
struct user ctl_user(const struct ctl *ctl, const char *name);

/* Paces a loop that asks the same question until a deadline: quickly at first, then less often. */
struct ctl_poll {
    int64_t started_us;
    int64_t timeout_ms;
};

struct ctl_poll ctl_poll_start(int64_t timeout_ms);

/* Pauses before the next try. False once the time is up. */
bool ctl_poll_again(struct ctl *ctl, const struct ctl_poll *poll);

/* A roll call: returns once every live process knows all that was committed before this call. */
bool ctl_catch_up(struct ctl *ctl, struct error *error);
