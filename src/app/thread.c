#include "app/thread.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "service/worker/chore.h"
#include "service/worker/eraser.h"
#include "service/worker/job_consumer.h"
#include "service/worker/relay.h"

enum {
    TURN_MAX_MS = 60 * 1000
};

struct loop_thread {
    pthread_t id;
    struct process *process;
    struct http_port *port; /* NULL for a worker */
    size_t index;
    struct lio_loop *loop;
    sem_t started;

    struct lio_task stop_task;
    bool stopping;
    struct lio_loop *parent_loop;
    struct lio_task ended_task;
    lio_fn *on_ended;
    void *context;
};

static void serve(const struct loop_thread *thread, struct service *service)
{
    struct http_server *server = http_server_start(thread->port, thread->index, service);
    while (!thread->stopping)
        lio_loop_turn(thread->loop, TURN_MAX_MS);
    http_server_stop(server);
}

/* A worker's regular duties to one server. */
struct duties {
    struct relay *relay;
    struct eraser *eraser;
    struct chores *chores;
};

/* Has each server of `cluster` attended to, and no other. Stopping turns the loop. */
static void assign_duties(struct service *service, const struct cluster *cluster,
                          struct duties duties[SERVERS_MAX])
{
    for (int node = 0; node < SERVERS_MAX; node++) {
        bool wanted = cluster_has_node(cluster, node);
        if (wanted && duties[node].relay == NULL) {
            duties[node] = (struct duties){
                relay_start(service, node),
                eraser_start(service, node),
                chores_start(service, node),
            };
        } else if (!wanted && duties[node].relay != NULL) {
            chores_stop(duties[node].chores);
            eraser_stop(duties[node].eraser);
            relay_stop(duties[node].relay);
            duties[node] = (struct duties){0};
        }
    }
}

static void stop_consumers(struct job_consumer *consumers[JOB_QUEUES])
{
    for (int queue = 0; queue < JOB_QUEUES && consumers[queue] != NULL; queue++)
        job_consumer_stop(consumers[queue]);
}

/* Small fan-outs have connections of their own, and so never wait behind a long round. */
static void take_work(const struct loop_thread *thread, struct service *service,
                      struct service *small)
{
    while (!service_is_ready(service) || !service_is_ready(small)) {
        if (thread->stopping)
            return;
        lio_loop_turn(thread->loop, 10);
    }
    struct job_consumer *consumers[JOB_QUEUES] = {0};
    struct duties duties[SERVERS_MAX] = {0};
    const struct cluster *cluster = store_cluster(service->store);
    for (int64_t assigned_by = 0, namespace = 0; !thread->stopping;) {
        if (namespace != thread->process->namespace) {
            namespace = thread->process->namespace;
            stop_consumers(consumers);
            consumers[JOBS_SMALL] = job_consumer_start(small, JOBS_SMALL);
            consumers[JOBS_LARGE] = job_consumer_start(service, JOBS_LARGE);
        } else if (assigned_by != cluster->map_version) {
            assigned_by = cluster->map_version;
            assign_duties(service, cluster, duties);
        } else {
            lio_loop_turn(thread->loop, TURN_MAX_MS);
        }
    }
    stop_consumers(consumers);
    assign_duties(service, &(struct cluster){0}, duties);
}

static void work(const struct loop_thread *thread, struct service *service)
{
    struct service small;
    service_init(&small, thread->process, thread->loop);
    take_work(thread, service, &small);
    service_fini(&small);
}

static void *run(void *context)
{
    struct loop_thread *thread = context;
    pthread_setname_np(pthread_self(), thread->port != NULL ? "feedd-api" : "feedd-worker");
    thread->loop = lio_loop_new();
    sem_post(&thread->started);

    struct service service;
    service_init(&service, thread->process, thread->loop);
    if (thread->port != NULL)
        serve(thread, &service);
    else
        work(thread, &service);
    service_fini(&service);
    lio_loop_free(thread->loop);
    lio_post(thread->parent_loop, &thread->ended_task, thread->on_ended, thread->context);
    return NULL;
}

struct loop_thread *thread_start(struct process *process, struct http_port *port, size_t index)
{
    struct loop_thread *thread = mem_new(sizeof *thread);
    thread->process = process;
    thread->port = port;
    thread->index = index;
    sem_init(&thread->started, 0, 0);
    int failure = pthread_create(&thread->id, NULL, run, thread);
    if (failure != 0) {
        log_error("cannot start a thread", "cause", strerror(failure));
        _Exit(EXIT_FAILURE);
    }
    while (sem_wait(&thread->started) != 0)
        continue;
    return thread;
}

static void on_stop(void *context)
{
    struct loop_thread *thread = context;
    thread->stopping = true;
}

void thread_ask_to_stop(struct loop_thread *thread, struct lio_loop *loop, lio_fn *on_ended,
                        void *context)
{
    thread->parent_loop = loop;
    thread->on_ended = on_ended;
    thread->context = context;
    lio_post(thread->loop, &thread->stop_task, on_stop, thread);
}

void thread_free(struct loop_thread *thread)
{
    pthread_join(thread->id, NULL);
    sem_destroy(&thread->started);
    free(thread);
}
