#include <fcntl.h>
#include <h2o/socket.h>
#include <h2o/timeout.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"
#include "loopio/throttle.h"
#include "loopio/watch.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, loop_set_up, loop_tear_down)

/* A turn that waited this long would end the test by meson's timeout. */
static const int forever = INT_MAX;

static void a_task_runs_once_and_later(void **state)
{
    (void)state;
    struct lio_task task = {0};
    int calls = 0;
    lio_defer(loop, &task, count_call, &calls);
    lio_defer(loop, &task, count_call, &calls);
    assert_int_equal(calls, 0);
    lio_loop_turn(loop, forever);
    assert_int_equal(calls, 1);
}

struct repeater {
    struct lio_task task;
    struct lio_timer timer;
    int calls;
    int limit;
};

static void repeat_task(void *context)
{
    struct repeater *repeater = context;
    if (++repeater->calls < repeater->limit)
        lio_defer(loop, &repeater->task, repeat_task, repeater);
}

static void tasks_of_tasks_share_the_turn(void **state)
{
    (void)state;
    struct repeater repeater = {.limit = 10};
    lio_defer(loop, &repeater.task, repeat_task, &repeater);
    lio_loop_turn(loop, forever);
    assert_int_equal(repeater.calls, 10);
}

static void endless_tasks_do_not_starve_timers(void **state)
{
    (void)state;
    struct repeater repeater = {.limit = INT_MAX};
    int fired = 0;
    lio_defer(loop, &repeater.task, repeat_task, &repeater);
    lio_timer_start(loop, &repeater.timer, 5, count_call, &fired);
    RUN_UNTIL(fired == 1);
    assert_true(repeater.task.queued);
    lio_task_cancel(loop, &repeater.task);
}

static void a_cancelled_task_does_not_run(void **state)
{
    (void)state;
    struct lio_task tasks[4] = {0};
    int calls[4] = {0};
    for (int i = 0; i < 3; i++)
        lio_defer(loop, &tasks[i], count_call, &calls[i]);
    lio_post(loop, &tasks[3], count_call, &calls[3]);
    for (int i = 1; i < 4; i++)
        lio_task_cancel(loop, &tasks[i]);
    lio_defer(loop, &tasks[1], count_call, &calls[1]);
    lio_loop_turn(loop, forever);
    assert_memory_equal(calls, ((int[]){1, 1, 0, 0}), sizeof calls);
}

static void free_repeater(void *context)
{
    struct repeater **repeater = context;
    free(*repeater);
    *repeater = NULL;
}

static void callbacks_may_free_their_task_or_timer(void **state)
{
    (void)state;
    struct repeater *first = calloc(1, sizeof *first), *second = calloc(1, sizeof *second);
    lio_defer(loop, &first->task, free_repeater, &first);
    lio_timer_start(loop, &second->timer, 0, free_repeater, &second);
    RUN_UNTIL(first == NULL && second == NULL);
}

static void freeing_runs_queued_tasks_and_closes_descriptors(void **state)
{
    (void)state;
    int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);

    struct lio_loop *other = lio_loop_new();
    struct lio_task deferred = {0}, posted = {0};
    int calls = 0;
    lio_defer(other, &deferred, count_call, &calls);
    lio_post(other, &posted, count_call, &calls);
    lio_loop_free(other);
    assert_int_equal(calls, 2);
    assert_int_equal(fcntl(lowest_free, F_GETFD), -1);
}

enum {
    POSTERS = 4,
    POSTS = 5000,
};

struct poster {
    pthread_t thread;
    struct lio_task tasks[POSTS];
    int *calls;
};

static void *post_all(void *context)
{
    struct poster *poster = context;
    for (int i = 0; i < POSTS; i++)
        lio_post(loop, &poster->tasks[i], count_call, poster->calls);
    return NULL;
}

static void no_post_is_lost_or_fails_to_wake(void **state)
{
    (void)state;
    static struct poster posters[POSTERS];
    int calls = 0;
    for (int i = 0; i < POSTERS; i++) {
        posters[i].calls = &calls;
        pthread_create(&posters[i].thread, NULL, post_all, &posters[i]);
    }
    while (calls < POSTERS * POSTS)
        lio_loop_turn(loop, forever);
    for (int i = 0; i < POSTERS; i++)
        pthread_join(posters[i].thread, NULL);
    assert_int_equal(calls, POSTERS * POSTS);
}

struct alarm {
    struct lio_timer timer;
    uint64_t earliest_ms;
    bool expected;
};

static uint64_t last_due_ms;
static int alarms_left;

static void on_alarm(void *context)
{
    struct alarm *alarm = context;
    assert_true(alarm->expected);
    assert_false(lio_timer_is_running(&alarm->timer));
    assert_true(now_ms() >= alarm->earliest_ms);
    assert_true(alarm->timer.due_ms >= last_due_ms);
    last_due_ms = alarm->timer.due_ms;
    alarm->expected = false;
    alarms_left--;
}

static void timers_fire_in_order_after_random_changes(void **state)
{
    (void)state;
    static struct alarm alarms[500];
    unsigned seed = 1;
    for (int step = 0; step < 5000; step++) {
        struct alarm *alarm = &alarms[rand_r(&seed) % 500];
        uint64_t delay_ms = (uint64_t)rand_r(&seed) % 60;
        alarms_left -= alarm->expected;
        alarm->expected = rand_r(&seed) % 3 != 0;
        alarms_left += alarm->expected;
        alarm->earliest_ms = now_ms() + delay_ms;
        if (alarm->expected)
            lio_timer_start(loop, &alarm->timer, delay_ms, on_alarm, alarm);
        else
            lio_timer_stop(loop, &alarm->timer);
    }
    while (alarms_left > 0)
        lio_loop_turn(loop, forever);
}

static void repeat_timer(void *context)
{
    struct repeater *repeater = context;
    if (++repeater->calls < repeater->limit)
        lio_timer_start(loop, &repeater->timer, 1, repeat_timer, repeater);
}

static void a_timer_may_restart_itself(void **state)
{
    (void)state;
    struct repeater repeater = {.limit = 3};
    lio_timer_start(loop, &repeater.timer, 1, repeat_timer, &repeater);
    RUN_UNTIL(repeater.calls == 3);
    assert_false(lio_timer_is_running(&repeater.timer));
}

static void count_write(h2o_socket_t *socket, const char *error)
{
    assert_null(error);
    count_call(socket->data);
}

static h2o_socket_t *write_to_new_socket(int *peer, int *writes)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    *peer = fds[1];
    h2o_socket_t *socket = h2o_evloop_socket_create(lio_loop_h2o(loop), fds[0], 0);
    socket->data = writes;
    h2o_iovec_t text = h2o_iovec_init("hi", 2);
    h2o_socket_write(socket, &text, 1, count_write);
    return socket;
}

static void an_h2o_write_outside_its_run_completes_without_waiting(void **state)
{
    (void)state;
    int peer, writes = 0;
    h2o_socket_t *socket = write_to_new_socket(&peer, &writes);
    lio_loop_turn(loop, forever);
    assert_int_equal(writes, 1);
    h2o_socket_close(socket);
    close(peer);
}

static void ignore_timeout(h2o_timeout_entry_t *entry)
{
    (void)entry;
}

static void an_h2o_timeout_survives_a_clock_that_is_set_back(void **state)
{
    (void)state;
    h2o_evloop_t *h2o = lio_loop_h2o(loop);
    h2o_timeout_t timeout;
    h2o_timeout_entry_t entry = {.cb = ignore_timeout};
    h2o_timeout_init(h2o, &timeout, 0);
    h2o->_now += UINT64_C(3600) * 1000; /* the time that h2o last read */
    h2o_timeout_link(h2o, &timeout, &entry);
    lio_loop_turn(loop, 10);
    lio_loop_turn(loop, 10);
    assert_false(h2o_timeout_is_linked(&entry));
    h2o_timeout_dispose(h2o, &timeout);
}

static void write_and_close(void *writes)
{
    int peer;
    h2o_socket_close(write_to_new_socket(&peer, writes));
    close(peer);
}

static void a_task_may_write_to_an_h2o_socket_and_close_it(void **state)
{
    (void)state;
    struct lio_task task = {0};
    int writes = 0;
    lio_defer(loop, &task, write_and_close, &writes);
    lio_loop_turn(loop, forever);
    assert_null(lio_loop_h2o(loop)->_pending_as_client); /* h2o frees it before it looks there */
    lio_loop_turn(loop, 0);
    assert_int_equal(writes, 0);
}

struct watched {
    struct lio_watch *watch;
    int fds[2];
    int reads;
    int writes;
    bool free_when_told;
};

static void note(struct watched *watched, int *counter)
{
    ++*counter;
    if (watched->free_when_told)
        lio_watch_free(watched->watch);
}

static void on_readable(void *watched)
{
    note(watched, &((struct watched *)watched)->reads);
}

static void on_writable(void *watched)
{
    note(watched, &((struct watched *)watched)->writes);
}

static void watch_readable_socket(struct watched *watched)
{
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, watched->fds), 0);
    assert_int_equal(write(watched->fds[1], "x", 1), 1);
    watched->watch = lio_watch_new(loop, watched->fds[0], on_readable, on_writable, watched);
}

static void expect_after_two_turns(struct watched *watched, int reads, int writes)
{
    watched->reads = watched->writes = 0;
    lio_loop_turn(loop, 0);
    lio_loop_turn(loop, 0);
    assert_int_equal(watched->reads, reads);
    assert_int_equal(watched->writes, writes);
}

static void close_pair(struct watched *watched)
{
    assert_int_equal(close(watched->fds[0]), 0);
    assert_int_equal(close(watched->fds[1]), 0);
}

static void a_watch_tells_only_what_is_wanted(void **state)
{
    (void)state;
    struct watched watched = {0};
    watch_readable_socket(&watched);
    expect_after_two_turns(&watched, 2, 0);
    lio_watch_want_read(watched.watch, false);
    lio_watch_want_write(watched.watch, true);
    lio_watch_want_write(watched.watch, true);
    expect_after_two_turns(&watched, 0, 2);
    lio_watch_want_write(watched.watch, false);
    expect_after_two_turns(&watched, 0, 0);
    lio_watch_free(watched.watch);
    close_pair(&watched);
}

static void a_watch_may_be_freed_by_its_callbacks(void **state)
{
    (void)state;
    for (int reading = 0; reading <= 1; reading++) {
        struct watched watched = {.free_when_told = true};
        watch_readable_socket(&watched);
        lio_watch_want_read(watched.watch, reading);
        lio_watch_want_write(watched.watch, true);
        expect_after_two_turns(&watched, reading, !reading);
        close_pair(&watched);
    }
}

static void a_throttle_waits_only_within_its_gap(void **state)
{
    (void)state;
    int calls = 0;
    struct lio_throttle throttle = {
        .loop = loop, .gap_ms = forever, .run = count_call, .context = &calls};
    for (int turn = 0; turn < 3; turn++) {
        lio_throttle_ask(&throttle);
        lio_throttle_ask(&throttle);
        lio_loop_turn(loop, 0);
        assert_int_equal(calls, 1);
    }
    throttle.gap_ms = 2;
    lio_throttle_hurry(&throttle);
    lio_loop_turn(loop, 0);
    assert_int_equal(calls, 2);

    lio_throttle_ask(&throttle);
    while (calls < 3)
        lio_loop_turn(loop, forever);
    lio_throttle_ask(&throttle);
    lio_throttle_stop(&throttle);
    lio_loop_turn(loop, 10);
    assert_int_equal(calls, 3);
}

static void on_request(h2o_socket_t *socket, const char *error)
{
    (void)error;
    ++*(int *)socket->data;
    h2o_socket_read_stop(socket);
}

static void a_doze_ends_for_a_watch_but_not_for_a_request(void **state)
{
    (void)state;
    int request[2];
    int reply[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, request), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, reply), 0);
    int requests = 0;
    int replies = 0;
    int fired = 0;
    h2o_socket_t *socket = h2o_evloop_socket_create(lio_loop_h2o(loop), request[0], 0);
    socket->data = &requests;
    h2o_socket_read_start(socket, on_request);
    struct lio_watch *watch = lio_watch_new(loop, reply[0], count_call, NULL, &replies);
    struct lio_timer timer = {0};

    assert_int_equal(write(request[1], "x", 1), 1);
    lio_timer_start(loop, &timer, 200, count_call, &fired);
    lio_doze_until(loop, &timer);
    lio_loop_turn(loop, forever);
    assert_true(requests == 1 && fired == 1);

    assert_int_equal(write(reply[1], "x", 1), 1);
    lio_timer_start(loop, &timer, forever, count_call, &fired);
    lio_doze_until(loop, &timer);
    lio_loop_turn(loop, forever);
    assert_true(replies == 1 && fired == 1);

    lio_timer_stop(loop, &timer);
    lio_watch_free(watch);
    h2o_socket_close(socket);
    close(request[1]);
    close(reply[0]);
    close(reply[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_task_runs_once_and_later),
        TEST(tasks_of_tasks_share_the_turn),
        TEST(endless_tasks_do_not_starve_timers),
        TEST(a_cancelled_task_does_not_run),
        TEST(callbacks_may_free_their_task_or_timer),
        TEST(freeing_runs_queued_tasks_and_closes_descriptors),
        TEST(no_post_is_lost_or_fails_to_wake),
        TEST(timers_fire_in_order_after_random_changes),
        TEST(a_timer_may_restart_itself),
        TEST(a_throttle_waits_only_within_its_gap),
        TEST(an_h2o_write_outside_its_run_completes_without_waiting),
        TEST(an_h2o_timeout_survives_a_clock_that_is_set_back),
        TEST(a_task_may_write_to_an_h2o_socket_and_close_it),
        TEST(a_doze_ends_for_a_watch_but_not_for_a_request),
        TEST(a_watch_tells_only_what_is_wanted),
        TEST(a_watch_may_be_freed_by_its_callbacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
