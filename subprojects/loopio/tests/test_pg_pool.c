#include <signal.h>
#include <stdio.h>

#include "pg_fixture.h"

enum {
    SHORT_TIMEOUT_MS = 500,
};

static const char backend_sql[] = "SELECT pg_backend_pid()";

static int count_backends_of_burst(void)
{
    struct answer answers[9];
    int64_t backends[9];
    int distinct = 0;
    for (int i = 0; i < 9; i++)
        start(backend_sql, NULL, &answers[i]);
    for (int i = 0; i < 9; i++) {
        expect(&answers[i], LIO_OK);
        backends[i] = lio_pg_next_int(&answers[i].row);
        int first = 0;
        while (backends[first] != backends[i])
            first++;
        distinct += first == i;
    }
    return distinct;
}

static void the_pool_grows_only_when_busy(void **state)
{
    (void)state;
    options.connections = 3;
    renew_pool();
    int64_t first = ask_int(backend_sql);
    assert_int_equal(ask_int(backend_sql), first);
    assert_int_equal(count_backends_of_burst(), 3);
    assert_int_equal(states.ups, 1);
}

static void a_slow_query_does_not_hold_up_another(void **state)
{
    (void)state;
    options.connections = 2;
    renew_pool();
    static struct answer slow;
    start("SELECT pg_sleep(60)", NULL, &slow);
    assert_int_equal(ask_int("SELECT 1"), 1);
    assert_int_equal(slow.calls, 0);
}

static void count_failure(void *context, const struct lio_pg_result *result)
{
    *(int *)context += result->status == LIO_UNAVAILABLE;
}

static void others_keep_clear_of_a_heavy_query(void **state)
{
    (void)state;
    options.connections = 2;
    renew_pool();
    static int failures;
    lio_pg_query_weighted(pg, 10, "SELECT pg_sleep(60)", NULL, count_failure, &failures);
    assert_int_equal(count_backends_of_burst(), 1);
    assert_int_equal(failures, 0);
}

static int unwanted_failures;

static bool is_unwanted(void *context)
{
    return context == &unwanted_failures;
}

static void only_a_connection_without_wanted_queries_is_abandoned(void **state)
{
    (void)state;
    struct answer wanted;
    int64_t backend = ask_int(backend_sql);
    start("SELECT pg_sleep(0.2)", NULL, &wanted);
    lio_pg_query(pg, "SELECT pg_sleep(60)", NULL, count_failure, &unwanted_failures);
    lio_loop_turn(loop, 0);
    lio_pg_abandon(pg, is_unwanted);
    expect(&wanted, LIO_OK);
    assert_int_equal(unwanted_failures, 0);

    lio_pg_abandon(pg, is_unwanted);
    assert_int_equal(unwanted_failures, 1);
    assert_int_not_equal(ask_int(backend_sql), backend);
    assert_int_equal(states.downs, 0);
}

static void queries_move_when_no_more_connections_are_allowed(void **state)
{
    (void)state;
    ask("CREATE ROLE limited LOGIN CONNECTION LIMIT 1", LIO_OK);
    char conninfo[256];
    snprintf(conninfo, sizeof conninfo, "%s user=limited", options.conninfo);
    options.conninfo = conninfo;
    options.connections = 3;
    renew_pool();
    ask("SELECT 1", LIO_OK);
    assert_int_equal(count_backends_of_burst(), 1);
    assert_int_equal(states.downs, 0);
}

static void too_many_queries_get_full(void **state)
{
    (void)state;
    options.max_waiting = 2;
    renew_pool();
    struct answer answers[3];
    for (int i = 0; i < 3; i++)
        start("SELECT 1", NULL, &answers[i]);
    expect(&answers[0], LIO_OK);
    expect(&answers[1], LIO_OK);
    expect(&answers[2], LIO_FULL);
    ask("SELECT 1", LIO_OK);
}

static void a_bad_connection_string_is_not_quoted(void **state)
{
    (void)state;
    const char *halves[][2] = {
        {"password=my secret host=127.0.0.1 port=", ""},
        {"postgresql://ann:secret%zz@127.0.0.1:", ""},
        {"postgresql://ann:my@secret@127.0.0.1:", "?hostaddr=127.0.0.1"},
        {"postgresql://ann:secret/x@127.0.0.1:", "?hostaddr=127.0.0.1"},
    };
    for (size_t i = 0; i < sizeof halves / sizeof halves[0]; i++) {
        char conninfo[128];
        snprintf(conninfo, sizeof conninfo, "%s%d%s", halves[i][0], server.port, halves[i][1]);
        options.conninfo = conninfo;
        renew_pool();
        struct answer answer = ask("SELECT 1", LIO_UNAVAILABLE);
        assert_contains(answer.cause, "connection string");
        assert_lacks(answer.cause, "secret");
    }
}

static void a_uri_may_list_several_hosts(void **state)
{
    (void)state;
    struct server down;
    server_init(&down, NULL);
    char conninfo[128];
    snprintf(conninfo, sizeof conninfo,
             "postgresql://tester:a%%40b@127.0.0.1:%d,127.0.0.1:%d/postgres", down.port,
             server.port);
    options.conninfo = conninfo;
    renew_pool();
    assert_int_equal(ask_int("SELECT inet_server_port()"), server.port);
    server_fini(&down);
}

static void a_dying_backend_fails_all_that_it_was_sent(void **state)
{
    (void)state;
    struct answer first, second;
    start("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", NULL, &first);
    start("SELECT 1", NULL, &second);
    expect(&first, LIO_UNAVAILABLE);
    expect(&second, LIO_UNAVAILABLE);
    assert_contains(first.cause, "administrator command");
    ask("SELECT 1", LIO_OK);
}

static void a_connection_closed_while_idle_fails_nothing(void **state)
{
    (void)state;
    options.setup = "SET work_mem = '5MB'";
    renew_pool();
    pid_t backend = (pid_t)ask_int(backend_sql);
    kill(backend, SIGTERM);
    while (kill(backend, 0) == 0)
        sleep_ms(1);
    assert_int_not_equal(ask_int(backend_sql), backend);
    assert_int_equal(ask_int("SELECT pg_size_bytes(current_setting('work_mem'))"), 5 << 20);
    assert_int_equal(states.downs, 0);
}

static void a_crashed_server_fails_queries_until_it_is_back(void **state)
{
    (void)state;
    ask(backend_sql, LIO_OK);
    struct answer pending;
    start("SELECT pg_sleep(60)", NULL, &pending);
    lio_loop_turn(loop, 0);
    server_stop(&server, SIGQUIT);
    expect(&pending, LIO_UNAVAILABLE);
    RUN_UNTIL(states.downs == 1);
    ask(backend_sql, LIO_UNAVAILABLE);
    run_for(200); /* several attempts, told as one loss */
    assert_int_equal(states.downs, 1);

    start_postgres();
    RUN_UNTIL(states.ups == 2);
    ask(backend_sql, LIO_OK);
}

static pid_t use_short_timeout(void)
{
    options.timeout_ms = SHORT_TIMEOUT_MS;
    renew_pool();
    return (pid_t)ask_int(backend_sql);
}

static void ignore(void *context, const struct lio_pg_result *result)
{
    (void)context;
    (void)result;
}

static void a_frozen_server_times_out_under_steady_traffic(void **state)
{
    (void)state;
    pid_t backend = use_short_timeout();
    kill(backend, SIGSTOP);
    server_freeze(&server);
    struct answer answer;
    start("SELECT pg_sleep(1)", NULL, &answer);
    RUN_UNTIL((lio_pg_query(pg, "SELECT 1", NULL, ignore, NULL), answer.calls == 1));
    assert_contains(answer.cause, "in time");

    run_for(100); /* the kernel accepts a new connection, which proves nothing */
    start("SELECT 1", NULL, &answer);
    lio_loop_turn(loop, 0);
    assert_int_equal(answer.calls, 1);
    expect(&answer, LIO_UNAVAILABLE);

    kill(backend, SIGCONT);
    server_thaw(&server);
    RUN_UNTIL(states.ups == 2);
    ask("SELECT 1", LIO_OK);
}

static void connecting_to_a_frozen_server_times_out(void **state)
{
    (void)state;
    options.timeout_ms = 50;
    renew_pool();
    server_freeze(&server);
    assert_contains(ask("SELECT 1", LIO_UNAVAILABLE).cause, "in time");
    server_thaw(&server);
}

static void a_slow_pipeline_that_progresses_does_not_time_out(void **state)
{
    (void)state;
    use_short_timeout();
    struct answer answers[8];
    for (int i = 0; i < 8; i++)
        start("SELECT pg_sleep(0.1)", NULL, &answers[i]);
    expect(&answers[7], LIO_OK);
}

static void a_stalled_client_reads_before_it_judges(void **state)
{
    (void)state;
    use_short_timeout();
    struct answer answer;
    start("SELECT pg_sleep(0.1)", NULL, &answer);
    lio_loop_turn(loop, 0);
    stall_after_poll(SHORT_TIMEOUT_MS + 50);
    expect(&answer, LIO_OK);
}

static void retry_twice(void *context, const struct lio_pg_result *result)
{
    assert_int_equal(result->status, LIO_UNAVAILABLE);
    if (++*(int *)context < 3)
        lio_pg_query(pg, "SELECT 1", NULL, retry_twice, context);
}

static void freeing_fails_all_that_is_pending(void **state)
{
    (void)state;
    options.setup = "SELECT 1";
    for (int turns = 0; turns < 8; turns++) { /* from not yet connected to sent */
        renew_pool();
        int failures = 0;
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, 60);
        lio_pg_query(pg, "SELECT pg_sleep($1)", &params, retry_twice, &failures);
        for (int i = 0; i < turns; i++)
            lio_loop_turn(loop, 20);
        lio_pg_free(pg);
        pg = NULL;
        assert_int_equal(failures, 3);
        assert_int_equal(states.downs, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(freeing_fails_all_that_is_pending),
        TEST(the_pool_grows_only_when_busy),
        TEST(a_slow_query_does_not_hold_up_another),
        TEST(others_keep_clear_of_a_heavy_query),
        TEST(only_a_connection_without_wanted_queries_is_abandoned),
        TEST(queries_move_when_no_more_connections_are_allowed),
        TEST(too_many_queries_get_full),
        TEST(a_bad_connection_string_is_not_quoted),
        TEST(a_uri_may_list_several_hosts),
        TEST(a_dying_backend_fails_all_that_it_was_sent),
        TEST(a_connection_closed_while_idle_fails_nothing),
        TEST(a_crashed_server_fails_queries_until_it_is_back),
        TEST(a_frozen_server_times_out_under_steady_traffic),
        TEST(connecting_to_a_frozen_server_times_out),
        TEST(a_slow_pipeline_that_progresses_does_not_time_out),
        TEST(a_stalled_client_reads_before_it_judges),
    };
    return cmocka_run_group_tests(tests, postgres_set_up, postgres_tear_down);
}
