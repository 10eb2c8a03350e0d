#include "service/context/service.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "feed/pulled.h"
#include "service/context/signed_urls.h"

enum {
    THREAD_SPARE_BYTES = 4 << 20, /* of freed blocks, which the allocator keeps for each thread */
    MAP_CHECK_MS = 500,
};

bool process_init(struct process *process, const struct settings *settings, struct error *error)
{
    struct bus *bus = bus_new(settings, &process->namespace, error);
    if (bus == NULL)
        return false;
    size_t sixteenth = (size_t)settings->cache.size / 16;
    size_t pulled_capacity = pulled_capacity_for(settings->cache.size);
    *process = (struct process){
        .settings = settings,
        .view = view_new(pulled_capacity),
        .posts = cache_new(8 * sixteenth),
        .readers = cache_new(7 * sixteenth / 2),
        .reader_states = cache_new(sixteenth),
        .accounts = cache_new(sixteenth / 2),
        .tokens = cache_new(sixteenth),
        .change_ring = change_ring_new(),
        .quotas = quotas_new(),
        .bus = bus,
        .pulled_capacity = pulled_capacity,
        .started_wall_ms = clock_wall_ms(),
        .started_us = clock_steady_us(),
        .cluster_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return true;
}

void process_fini(struct process *process)
{
    bus_free(process->bus);
    quotas_free(process->quotas);
    change_ring_free(process->change_ring);
    cache_free(process->tokens);
    cache_free(process->accounts);
    cache_free(process->reader_states);
    cache_free(process->readers);
    cache_free(process->posts);
    view_free(process->view);
    cluster_fini(&process->cluster);
}

void process_give_up(struct process *process, const struct error *error)
{
    if (!atomic_exchange(&process->has_given_up, true)) {
        process->failure = *error;
        kill(getpid(), SIGTERM);
    }
}

int64_t process_time_ms(const struct process *process)
{
    int64_t counted_ms =
        process->started_wall_ms + (clock_steady_us() - process->started_us) / 1000;
    int64_t wall_ms = clock_wall_ms();
    return MAX(wall_ms, counted_ms);
}

static size_t bytes_besides_posts(struct process *process)
{
    return cache_bytes(process->readers) + cache_bytes(process->reader_states) +
           cache_bytes(process->accounts) + cache_bytes(process->tokens);
}

size_t process_cached_bytes(struct process *process)
{
    return cache_bytes(process->posts) + bytes_besides_posts(process);
}

/* The loan is bounded, because the allocator cannot always reuse what posts give back. */
void process_lend_memory(struct process *process)
{
    size_t all = (size_t)process->settings->cache.size;
    size_t taken = bytes_besides_posts(process) + view_index_bytes(process->view);
    size_t spare = MIN((size_t)process->settings->api.threads * THREAD_SPARE_BYTES, all / 16);
    cache_resize(process->posts, all - MIN(MAX(taken, all / 8) + spare, all / 2 + all / 32));
}

void process_set_cluster(struct process *process, const struct cluster *cluster)
{
    if (process->map_version == 0) {
        memcpy(process->hash_key, cluster->hash_key, sizeof process->hash_key);
        signed_urls_init(cluster->hash_key, process->settings->files.base_url);
    }
    pthread_mutex_lock(&process->cluster_lock);
    cluster_copy(&process->cluster, cluster);
    process->map_version = cluster->map_version;
    pthread_mutex_unlock(&process->cluster_lock);
}

static void take_up_map(struct service *service)
{
    struct process *process = service->process;
    if (process->map_version == store_cluster(service->store)->map_version)
        return;
    pthread_mutex_lock(&process->cluster_lock);
    store_set_cluster(service->store, &process->cluster);
    pthread_mutex_unlock(&process->cluster_lock);
}

static void look_for_map(void *context)
{
    struct service *service = context;
    service->process->ask_for_tick(service->process->ticker);
    take_up_map(service);
}

static void check_map(void *context)
{
    struct service *service = context;
    take_up_map(service);
    lio_timer_start(service->loop, &service->map_timer, MAP_CHECK_MS, check_map, service);
}

void service_init(struct service *service, struct process *process, struct lio_loop *loop)
{
    const struct settings *settings = process->settings;
    int64_t slow_us =
        settings->api.timeout_ms * 1000 / 4; /* a limiter overshoots up to threefold */
    *service = (struct service){
        .process = process,
        .loop = loop,
        .store = store_new(loop, settings, settings->postgres.timeout_ms, STORE_FOR_SERVICE),
        .timelines = timelines_new(loop, settings, &process->namespace),
        .sender = bus_sender_new(process->bus, loop, &service->pages),
        .writes = limiter_make(settings->limits.writes, slow_us),
        .pages = {.most = (size_t)settings->limits.pages},
        .cold_pages = limiter_make(settings->limits.cold_pages, slow_us),
    };
    store_follow_map(service->store, look_for_map, service);
    store_follow_load(service->store, &service->pages);
    check_map(service);
}

struct local {
    struct local *next;
    const struct local_kind *kind;
    max_align_t state[];
};

void *service_local(struct service *service, const struct local_kind *kind)
{
    for (struct local *each = service->locals; each != NULL; each = each->next)
        if (each->kind == kind)
            return each->state;
    struct local *local = mem_new(sizeof *local + kind->size);
    *local = (struct local){service->locals, kind};
    service->locals = local;
    return local->state;
}

void service_fini(struct service *service)
{
    for (struct local *each = service->locals; each != NULL; each = each->next)
        if (each->kind->stop != NULL)
            each->kind->stop(each->state);
    lio_timer_stop(service->loop, &service->map_timer);
    lio_loop_turn(service->loop, 0);
    store_free(service->store);
    timelines_free(service->timelines);
    for (struct local *each = service->locals, *next; each != NULL; each = next) {
        next = each->next;
        each->kind->fini(each->state);
        free(each);
    }
    bus_sender_free(service->sender);
}

bool service_is_ready(struct service *service)
{
    if (!service->ready)
        service->ready = view_read(service->process->view).ready;
    take_up_map(service);
    return service->ready;
}

bool service_check_schema(const struct service *service, struct error *error)
{
    int64_t version = view_other_schema(service->process->view);
    return version == 0 || cluster_check_schema(NULL, version, error);
}

struct words service_reaction_kinds(const struct service *service)
{
    return view_read(service->process->view).live.reaction_kinds;
}

void service_ignore(void *context, const struct error *error)
{
    (void)context;
    if (error != NULL)
        log_debug("background work failed", "cause", error->detail);
}
