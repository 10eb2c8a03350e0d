#include <nats/nats.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"
#include "loopio/nats.h"
#include "server.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

enum {
    WINDOW = 16,
};

static struct server server;
static struct states states;
static char url[64];
static struct lio_nats_options options;
static struct lio_nats *nats;
static struct lio_nats_consumer *consumer;
static int times_ready;

static void start_server(void)
{
    server_start(&server, "nats-server -a 127.0.0.1 -p $PORT -js -sd data");
}

static void free_client(void)
{
    if (consumer != NULL)
        lio_nats_consumer_free(consumer);
    if (nats != NULL)
        lio_nats_free(nats);
    consumer = NULL;
    nats = NULL;
}

/* Takes up changes to `options`. */
static void renew_client(void)
{
    free_client();
    states = (struct states){0};
    const char *cause;
    nats = lio_nats_new(&options, &cause);
    assert_non_null(nats);
}

static int set_up(void **state)
{
    loop_set_up(state);
    server_init(&server, NULL);
    start_server();
    snprintf(url, sizeof url, "nats://127.0.0.1:%d", server.port);
    options = (struct lio_nats_options){
        .url = url,
        .name = "test",
        .stream = "work",
        .stream_subjects = "jobs.*",
        .stream_max_bytes = 1 << 20,
        .max_unsent_bytes = 64 << 20,
        .on_state = record_state,
        .context = &states,
    };
    renew_client();
    RUN_UNTIL(states.ups == 1);
    return 0;
}

static int tear_down(void **state)
{
    free_client();
    server_stop(&server, SIGKILL);
    server_fini(&server);
    return loop_tear_down(state);
}

static void consume(void)
{
    struct lio_nats_consumer_options wanted = {
        .name = "workers",
        .subject = "jobs.small",
        .window = WINDOW,
        .on_ready = count_call,
        .context = &times_ready,
    };
    consumer = lio_nats_consume(nats, loop, &wanted);
}

static void publish_jobs(int first, int count)
{
    for (int job = first; job < first + count; job++)
        assert_true(lio_nats_publish(nats, "jobs.small", &job, sizeof job));
}

/* Looks again only when told to, as a worker does. */
static int take_job(void)
{
    const struct lio_nats_message *message;
    while ((message = lio_nats_take(consumer)) == NULL) {
        times_ready = 0;
        RUN_UNTIL(times_ready > 0);
    }
    assert_int_equal(message->size, sizeof(int));
    return *(const int *)message->data;
}

static void work_through(int first, int count)
{
    for (int job = first; job < first + count; job++) {
        assert_int_equal(take_job(), job);
        lio_nats_ack_taken(consumer);
    }
}

/* Asks JetStream over a connection of its own whether its answer holds `part`. */
static bool jetstream_says(const char *subject, const char *part)
{
    natsConnection *connection = NULL;
    natsMsg *reply = NULL;
    assert_int_equal(natsConnection_ConnectTo(&connection, url), NATS_OK);
    assert_int_equal(natsConnection_RequestString(&reply, connection, subject, "", PATIENCE_MS),
                     NATS_OK);
    bool found = strstr(natsMsg_GetData(reply), part) != NULL;
    natsMsg_Destroy(reply);
    natsConnection_Destroy(connection);
    return found;
}

static bool stream_has(const char *part)
{
    return jetstream_says("$JS.API.STREAM.INFO.work", part);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    struct lio_nats_options bad[] = {options, options, options, options};
    char http[64];
    snprintf(http, sizeof http, "http://127.0.0.1:%d", server.port);
    bad[0].url = http;
    bad[1].stream = "a.b";
    bad[2].stream = "";
    bad[3].stream_subjects = "a b";
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        const char *cause = NULL;
        assert_null(lio_nats_new(&bad[i], &cause));
        assert_contains(cause, i == 0 ? "URL" : "stream");
    }
    assert_false(lio_nats_publish(nats, "a 0\r\nPUB b", "", 0));
}

static void the_stream_is_a_bounded_work_queue_in_memory(void **state)
{
    (void)state;
    assert_true(lio_nats_is_connected(nats));
    assert_true(stream_has("\"retention\":\"workqueue\""));
    assert_true(stream_has("\"storage\":\"memory\""));
    assert_true(stream_has("\"discard\":\"old\""));
    assert_true(stream_has("\"max_bytes\":1048576"));
}

static void the_stream_is_in_files_if_the_server_gives_no_memory(void **state)
{
    (void)state;
    server_stop(&server, SIGKILL);
    RUN_UNTIL(states.downs == 1);
    server_run(&server, "sh -c 'echo jetstream {store_dir: data, max_mem: 1} >nats.conf'");
    server_start(&server, "nats-server -a 127.0.0.1 -p $PORT -c nats.conf");
    RUN_UNTIL(states.ups == 2);
    assert_true(stream_has("\"storage\":\"file\""));
    consume();
    publish_jobs(0, 3);
    work_through(0, 3);
}

static void listeners_hear_until_they_are_freed(void **state)
{
    (void)state;
    int heard[2] = {0};
    struct lio_nats_listener *first = lio_nats_listen(nats, loop, "hint", count_call, &heard[0]);
    struct lio_nats_listener *second = lio_nats_listen(nats, loop, "hint", count_call, &heard[1]);
    lio_nats_publish(nats, "hint", NULL, 0);
    RUN_UNTIL(heard[0] == 1 && heard[1] == 1);

    lio_nats_publish(nats, "hint", NULL, 0);
    sleep_ms(50); /* so that it is freed with its task posted */
    lio_nats_listener_free(first);
    RUN_UNTIL(heard[1] == 2);
    assert_int_equal(heard[0], 1);
    lio_nats_listener_free(second);
}

static void listeners_may_be_freed_as_messages_arrive(void **state)
{
    (void)state;
    for (int round = 0; round < 50; round++) {
        int heard = 0;
        struct lio_nats_listener *listener =
            lio_nats_listen(nats, loop, "hint", count_call, &heard);
        for (int i = 0; i < 200; i++)
            lio_nats_publish(nats, "hint", NULL, 0);
        RUN_UNTIL(heard > 0);
        lio_nats_listener_free(listener);
    }
    assert_int_equal(states.downs, 0);
}

static void jobs_arrive_in_order_and_leave_the_queue(void **state)
{
    (void)state;
    publish_jobs(0, 500);
    consume();
    work_through(0, 500);
    RUN_UNTIL(stream_has("\"messages\":0,"));
    run_for(700); /* past the expiry of a pull */
    publish_jobs(500, 1);
    work_through(500, 1);
}

static void the_window_bounds_what_is_held(void **state)
{
    (void)state;
    consume();
    publish_jobs(0, WINDOW * 3);
    for (int job = 0; job < WINDOW; job++)
        assert_int_equal(take_job(), job);
    run_for(200);
    assert_null(lio_nats_take(consumer));
    lio_nats_ack_taken(consumer);
    work_through(WINDOW, WINDOW * 2);
}

static void freeing_a_consumer_gives_back_what_it_held(void **state)
{
    (void)state;
    consume();
    publish_jobs(0, 3);
    work_through(0, 1);
    assert_int_equal(take_job(), 1);
    assert_int_equal(take_job(), 2);
    renew_client();

    uint64_t start_ms = now_ms();
    consume();
    work_through(1, 2);
    assert_true(now_ms() - start_ms < 8000); /* not by the ten seconds' wait for an ack */
}

static void freeing_sends_what_is_queued(void **state)
{
    (void)state;
    publish_jobs(0, 100);
    free_client();
    RUN_UNTIL(stream_has("\"messages\":100,"));
}

static void an_oversized_message_is_lost_alone(void **state)
{
    (void)state;
    static char large[2 << 20];
    consume();
    assert_true(lio_nats_publish(nats, "jobs.small", large, sizeof large));
    publish_jobs(0, 1);
    work_through(0, 1);
    assert_int_equal(states.downs, 0);
}

static void a_bounded_queue_waits_for_the_first_connection(void **state)
{
    (void)state;
    server_stop(&server, SIGKILL);
    options.max_unsent_bytes = 3 * (strlen("jobs.small") + sizeof(int));
    renew_client();
    consume();
    publish_jobs(0, 3);
    assert_false(lio_nats_publish(nats, "jobs.small", "", 0));
    RUN_UNTIL(states.downs == 1);
    assert_false(lio_nats_is_connected(nats));

    start_server();
    work_through(0, 3);
    RUN_UNTIL(lio_nats_publish(nats, "hint", NULL, 0));
}

static void work_resumes_on_a_server_that_lost_its_data(void **state)
{
    (void)state;
    int heard = 0;
    struct lio_nats_listener *listener = lio_nats_listen(nats, loop, "hint", count_call, &heard);
    consume();
    publish_jobs(0, WINDOW);
    for (int job = 0; job < WINDOW; job++)
        assert_int_equal(take_job(), job);
    server_stop(&server, SIGKILL);
    RUN_UNTIL(states.downs == 1);
    server_run(&server, "rm -r data");
    start_server();
    RUN_UNTIL(states.ups == 2);

    /* The new jobs have the same numbers in the stream as the old ones that are acknowledged. */
    publish_jobs(100, 3);
    RUN_UNTIL(stream_has("\"messages\":3,"));
    lio_nats_ack_taken(consumer);
    work_through(100, 3);

    lio_nats_publish(nats, "hint", NULL, 0);
    RUN_UNTIL(heard == 1);
    lio_nats_listener_free(listener);
}

static void a_deleted_consumer_or_stream_is_created_again(void **state)
{
    (void)state;
    consume();
    publish_jobs(0, 1);
    work_through(0, 1);
    RUN_UNTIL(stream_has("\"messages\":0,"));
    assert_true(jetstream_says("$JS.API.CONSUMER.DELETE.work.workers", "\"success\":true"));
    publish_jobs(1, 1);
    work_through(1, 1);

    assert_true(jetstream_says("$JS.API.STREAM.DELETE.work", "\"success\":true"));
    RUN_UNTIL(stream_has("\"consumer_count\":1"));
    publish_jobs(2, 1);
    work_through(2, 1);
}

static void a_frozen_server_is_noticed_and_then_found_again(void **state)
{
    (void)state;
    consume();
    server_freeze(&server);
    lio_nats_publish(nats, "hint", NULL, 0);
    RUN_UNTIL(states.downs == 1);
    assert_false(lio_nats_is_connected(nats));
    publish_jobs(0, 1);
    server_thaw(&server);
    work_through(0, 1);
}

static void a_frozen_server_does_not_hold_up_freeing(void **state)
{
    (void)state;
    static char large[512 << 10];
    consume();
    server_freeze(&server);
    for (int i = 0; i < 64; i++)
        assert_true(lio_nats_publish(nats, "hint", large, sizeof large));
    uint64_t start_ms = now_ms();
    free_client();
    assert_true(now_ms() - start_ms < 5000);
}

static void refusals_name_their_cause_but_no_password(void **state)
{
    (void)state;
    free_client();
    server_stop(&server, SIGKILL);
    server_start(&server, "nats-server -a 127.0.0.1 -p $PORT --user ann --pass secret");
    const char *cases[][2] = {{"bad-secret", "Auth"}, {"secret", "JetStream"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        snprintf(url, sizeof url, "nats://ann:%s@127.0.0.1:%d", cases[i][0], server.port);
        renew_client();
        RUN_UNTIL(states.downs == 1);
        assert_contains(states.cause, cases[i][1]);
        assert_lacks(states.cause, "secret");
    }
}

static void a_stream_that_cannot_be_created_says_why(void **state)
{
    (void)state;
    options.stream = "rival";
    renew_client();
    RUN_UNTIL(states.downs == 1);
    assert_contains(states.cause, "overlap");
}

static void any_of_several_servers_will_do(void **state)
{
    (void)state;
    struct server down;
    server_init(&down, NULL);
    char urls[128];
    snprintf(urls, sizeof urls, "127.0.0.1:%d, %s", down.port, url);
    options.url = urls;
    renew_client();
    RUN_UNTIL(states.ups == 1);
    assert_int_equal(states.downs, 0);
    free_client();
    server_fini(&down);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(bad_options_are_refused),
        TEST(the_stream_is_a_bounded_work_queue_in_memory),
        TEST(the_stream_is_in_files_if_the_server_gives_no_memory),
        TEST(listeners_hear_until_they_are_freed),
        TEST(listeners_may_be_freed_as_messages_arrive),
        TEST(jobs_arrive_in_order_and_leave_the_queue),
        TEST(the_window_bounds_what_is_held),
        TEST(freeing_a_consumer_gives_back_what_it_held),
        TEST(freeing_sends_what_is_queued),
        TEST(an_oversized_message_is_lost_alone),
        TEST(a_bounded_queue_waits_for_the_first_connection),
        TEST(work_resumes_on_a_server_that_lost_its_data),
        TEST(a_deleted_consumer_or_stream_is_created_again),
        TEST(a_frozen_server_does_not_hold_up_freeing),
        TEST(a_frozen_server_is_noticed_and_then_found_again),
        TEST(refusals_name_their_cause_but_no_password),
        TEST(a_stream_that_cannot_be_created_says_why),
        TEST(any_of_several_servers_will_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
