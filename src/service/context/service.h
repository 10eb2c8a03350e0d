/*
 * What operations work with. Most files in the other folders of service/ are one operation each. An
 * operation copies its arguments, writes its result where the caller says, and calls `done` exactly
 * once, on the service's loop and never from inside the call that started it.
 *
 * assemble_page, filter_visible, hydrate and follow_set_load are pieces that operations share.
 * They borrow their arguments, and with a warm cache may finish inside the call.
 */
#pragma once

#include <pthread.h>

#include "base/limiter.h"
#include "base/shedder.h"
#include "bus/bus.h"
#include "cache/cache.h"
#include "cache/change_ring.h"
#include "cache/quotas.h"
#include "cache/timelines.h"
#include "cache/view.h"
#include "store/pg/store.h"

/* What all the threads of a process share. */
struct process {
    const struct settings *settings;
    uint8_t hash_key[USER_HASH_KEY_SIZE]; /* set before the view is ready */
    _Atomic int64_t namespace;            /* likewise; of its keys in Redis and its jobs in NATS */
    struct view *view;
    struct cache *posts; /* their previews, and what parts keep on users */
    struct cache
        *readers; /* follow sets, lists, ranges of the index, histories, and folded texts */
    struct cache *reader_states;
    struct cache *accounts; /* and whom they block */
    struct cache *tokens;
    struct change_ring *change_ring;
    struct quotas *quotas;
    struct bus *bus;
    size_t pulled_capacity;
    int64_t started_wall_ms;
    int64_t started_us;
    atomic_bool has_previews; /* some request has asked for one */
    atomic_bool stopping;
    atomic_bool has_given_up;
    struct error failure; /* why */

    pthread_mutex_t cluster_lock;
    struct cluster cluster; /* the newest that the ticker has loaded */
    _Atomic int64_t map_version;

    lio_fn *ask_for_tick; /* safe on any thread */
    void *ticker;
};

bool process_init(struct process *process, const struct settings *settings, struct error *error);
void process_fini(struct process *process);

/* Stops the process in good order, and has it exit with this error. */
void process_give_up(struct process *process, const struct error *error);

/* The latest that it can be, by the wall clock and by the time that has passed since the start. */
int64_t process_time_ms(const struct process *process);

size_t process_cached_bytes(struct process *process);

/* Lets posts use some of the memory that the other caches leave empty. Call it often. */
void process_lend_memory(struct process *process);

/* Each service takes it up within half a second, or as soon as it needs it. */
void process_set_cluster(struct process *process, const struct cluster *cluster);

/* One thread's own. */
struct service {
    struct process *process;
    struct lio_loop *loop;
    struct store *store;
    struct timelines *timelines;
    struct bus_sender *sender;
    struct limiter writes;
    struct shedder pages;
    struct limiter cold_pages;
    struct lio_timer map_timer;
    struct local *locals;
    bool ready;
};

void service_init(struct service *service, struct process *process, struct lio_loop *loop);

/* Every operation must have ended. It lets the writes that they left behind finish. */
void service_fini(struct service *service);

/* What a part keeps for each thread. It starts as zero, at its first use. */
struct local_kind {
    size_t size;
    void (*stop)(void *state); /* first, for work that needs the store to end; may be NULL */
    void (*fini)(void *state); /* once the store has ended all its work */
};

void *service_local(struct service *service, const struct local_kind *kind);

/* No operation may start before this has been true once. */
bool service_is_ready(struct service *service);

/* Fails while some server has another schema version than this program. */
bool service_check_schema(const struct service *service, struct error *error);

/* The setting reactions.kinds. */
struct words service_reaction_kinds(const struct service *service);

/* A done_fn for work that nobody waits for, because something else makes up for its failure. */
void service_ignore(void *context, const struct error *error);

/* Who an operation is for: one user, or the app itself, which may see and change everything. */
struct actor {
    bool is_app;
    bool moderates;        /* everywhere, and not just in some groups */
    bool wants_own_hidden; /* posts too */
    struct user user;      /* zero for the app, and for an anonymous reader */
};

static inline bool actor_is_user(const struct actor *actor)
{
    return actor->user.name[0] != '\0';
}

/* The keys that a process caches these under. Each function is its own inverse. */
static inline int64_t key_of_blocks(int64_t user)
{
    return ~user;
}

static inline int64_t key_of_preview(int64_t post)
{
    return -post;
}

/* For what a part keeps on a user, until it logs a change of that kind. No post has such an id. */
static inline int64_t key_of_part(int change_kind, int64_t user)
{
    return (user ^ change_kind) | INT64_MIN;
}

static inline bool actor_acts_for(const struct actor *actor, int64_t user)
{
    return actor->is_app || actor->user.number == user;
}
