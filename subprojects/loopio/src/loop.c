/*
 * A turn polls first, so that timers and flushes act on all that has arrived. Then come due timers,
 * then tasks, and last the clients' flushes.
 */
#include "loop_private.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "h2o_private.h"
#include "mem.h"
#include "timers.h"

enum {
    /* Tasks that queue tasks without end must not keep the loop from its sockets. */
    ROUNDS_PER_TURN = 64,
};

struct task_queue {
    struct lio_task *first;
    struct lio_task *last;
    size_t count;
};

struct lio_loop {
    h2o_evloop_t *h2o;
    struct lio_timers timers;
    struct task_queue tasks;
    struct task_queue flushes;

    int urgent_fd; /* an epoll of what ends a doze */
    const struct lio_timer *doze_timer;

    h2o_socket_t *wakeup; /* owns wakeup_fd */
    int wakeup_fd;
    pthread_mutex_t lock; /* guards `posted` */
    struct task_queue posted;
};

/* The loop whose turn this thread is in. */
static _Thread_local struct lio_loop *turning;

static void queue_push(struct task_queue *queue, struct lio_task *task, lio_fn *run, void *context)
{
    *task = (struct lio_task){.run = run, .context = context, .queued = true};
    *(queue->last != NULL ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    queue->count++;
}

/* Does nothing if the task is not in this queue. Takes no time for the first. */
static void queue_remove(struct task_queue *queue, struct lio_task *task)
{
    struct lio_task *before = NULL;
    for (struct lio_task *each = queue->first; each != task; before = each, each = each->next)
        if (each == NULL)
            return;
    *(before != NULL ? &before->next : &queue->first) = task->next;
    if (queue->last == task)
        queue->last = before;
    queue->count--;
    task->queued = false;
}

/* Runs as many tasks as are queued now. */
static void queue_run(struct task_queue *queue)
{
    for (size_t left = queue->count; left > 0 && queue->first != NULL; left--) {
        struct lio_task *task = queue->first;
        queue_remove(queue, task);
        task->run(task->context);
    }
}

static void adopt_posted(struct lio_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    for (struct lio_task *task; (task = loop->posted.first) != NULL;) {
        queue_remove(&loop->posted, task);
        queue_push(&loop->tasks, task, task->run, task->context);
    }
    pthread_mutex_unlock(&loop->lock);
}

static void on_wakeup(h2o_socket_t *wakeup, const char *error)
{
    (void)error;
    struct lio_loop *loop = wakeup->data;
    eventfd_t count;
    eventfd_read(loop->wakeup_fd, &count);
    adopt_posted(loop);
}

struct lio_loop *lio_loop_new(void)
{
    struct lio_loop *loop = lio_zalloc(sizeof *loop);
    loop->h2o = h2o_evloop_create();
    loop->wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    loop->urgent_fd = epoll_create1(EPOLL_CLOEXEC);
    if (loop->wakeup_fd < 0 || loop->urgent_fd < 0) {
        perror("cannot create an event loop");
        abort();
    }
    loop->wakeup = h2o_evloop_socket_create(loop->h2o, loop->wakeup_fd, H2O_SOCKET_FLAG_DONT_READ);
    loop->wakeup->data = loop;
    h2o_socket_read_start(loop->wakeup, on_wakeup);
    lio_set_urgent(loop, loop->wakeup_fd, true);
    pthread_mutex_init(&loop->lock, NULL);
    return loop;
}

static bool has_tasks(const struct lio_loop *loop)
{
    return loop->tasks.count > 0 || loop->flushes.count > 0;
}

static void run_tasks(struct lio_loop *loop)
{
    lio_h2o_run_pending(loop->h2o);
    for (int round = 1; round <= ROUNDS_PER_TURN && has_tasks(loop); round++) {
        queue_run(&loop->tasks);
        lio_h2o_run_pending(loop->h2o);
        if (loop->tasks.count == 0 || round == ROUNDS_PER_TURN)
            queue_run(&loop->flushes);
    }
}

void lio_loop_free(struct lio_loop *loop)
{
    for (adopt_posted(loop); has_tasks(loop); adopt_posted(loop))
        run_tasks(loop);
    lio_h2o_run_pending(loop->h2o);
    h2o_socket_close(loop->wakeup);
    lio_h2o_destroy(loop->h2o);
    close(loop->urgent_fd);
    lio_timers_fini(&loop->timers);
    pthread_mutex_destroy(&loop->lock);
    free(loop);
}

static void run_timers(struct lio_loop *loop)
{
    uint64_t now = lio_now_ms();
    struct lio_timer *timer;
    while ((timer = lio_timers_first(&loop->timers)) != NULL && timer->due_ms <= now) {
        lio_timer_stop(loop, timer);
        timer->run(timer->context);
    }
}

static int wait_ms(const struct lio_loop *loop, int max_wait_ms)
{
    if (has_tasks(loop) || max_wait_ms <= 0)
        return 0;
    const struct lio_timer *timer = lio_timers_first(&loop->timers);
    if (timer == NULL)
        return max_wait_ms;
    uint64_t now = lio_now_ms();
    uint64_t left = timer->due_ms > now ? timer->due_ms - now : 0;
    return left < (uint64_t)max_wait_ms ? (int)left : max_wait_ms;
}

void lio_loop_turn(struct lio_loop *loop, int max_wait_ms)
{
    struct lio_loop *outer = turning;
    turning = loop;

    /*
     * h2o would sleep on a write that finished outside its run, and if that socket was closed
     * since, would free it while it is still listed.
     */
    if (loop->h2o->_pending_as_client != NULL || loop->h2o->_pending_as_server != NULL) {
        lio_h2o_run_pending(loop->h2o);
        max_wait_ms = 0;
    }
    if (loop->doze_timer != NULL && wait_ms(loop, max_wait_ms) > 0 &&
        !lio_h2o_has_work(loop->h2o)) {
        epoll_wait(loop->urgent_fd, &(struct epoll_event){0}, 1, wait_ms(loop, max_wait_ms));
        max_wait_ms = 0;
    }
    bool polled = lio_h2o_run(loop->h2o, wait_ms(loop, max_wait_ms)) == 0;
    if (polled) /* else a signal came, and replies may be waiting unread */
        run_timers(loop);
    run_tasks(loop);

    turning = outer;
}

struct st_h2o_evloop_t *lio_loop_h2o(struct lio_loop *loop)
{
    return loop->h2o;
}

void lio_defer(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context)
{
    if (!task->queued)
        queue_push(&loop->tasks, task, run, context);
}

void lio_defer_flush(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context)
{
    if (!task->queued)
        queue_push(&loop->flushes, task, run, context);
}

void lio_post(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context)
{
    if (turning == loop) {
        queue_push(&loop->tasks, task, run, context);
        return;
    }
    /* The write is under the lock because the task may lead to the loop being freed. */
    pthread_mutex_lock(&loop->lock);
    queue_push(&loop->posted, task, run, context);
    if (loop->posted.count == 1)
        eventfd_write(loop->wakeup_fd, 1);
    pthread_mutex_unlock(&loop->lock);
}

void lio_task_cancel(struct lio_loop *loop, struct lio_task *task)
{
    if (!task->queued)
        return;
    queue_remove(&loop->tasks, task);
    queue_remove(&loop->flushes, task);
    pthread_mutex_lock(&loop->lock);
    queue_remove(&loop->posted, task);
    pthread_mutex_unlock(&loop->lock);
}

void lio_timer_start(struct lio_loop *loop, struct lio_timer *timer, uint64_t delay_ms, lio_fn *run,
                     void *context)
{
    lio_timer_stop(loop, timer);
    /* Part of the present millisecond is gone, so it does not count towards a delay. */
    uint64_t start = lio_now_ms() + (delay_ms > 0);
    uint64_t due = delay_ms < UINT64_MAX - start ? start + delay_ms : UINT64_MAX;
    *timer = (struct lio_timer){.run = run, .context = context, .due_ms = due};
    lio_timers_add(&loop->timers, timer);
}

void lio_timer_stop(struct lio_loop *loop, struct lio_timer *timer)
{
    if (lio_timer_is_running(timer))
        lio_timers_remove(&loop->timers, timer);
    if (loop->doze_timer == timer)
        loop->doze_timer = NULL;
}

void lio_doze_until(struct lio_loop *loop, const struct lio_timer *timer)
{
    if (lio_timer_is_running(timer))
        loop->doze_timer = timer;
}

void lio_set_urgent(struct lio_loop *loop, int fd, bool urgent)
{
    epoll_ctl(loop->urgent_fd, urgent ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, fd,
              &(struct epoll_event){.events = EPOLLIN});
}

bool lio_timer_is_running(const struct lio_timer *timer)
{
    return timer->slot != 0;
}
