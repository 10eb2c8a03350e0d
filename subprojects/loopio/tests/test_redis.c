#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "loopio/redis.h"
#include "server.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

enum {
    SHORT_TIMEOUT_MS = 500,
};

static struct server server;
static struct states states;
static struct lio_redis_address address;
static struct lio_redis_options options;
static struct lio_redis *redis;

struct answer {
    int calls;
    enum lio_status status;
    uint64_t connection;
    long long integer;
    char text[2048]; /* the reply, or the cause */
};

static void record(void *context, const struct lio_redis_result *result)
{
    struct answer *answer = context;
    const char *text = result->status == LIO_OK ? result->reply->str : result->cause;
    assert_int_equal(answer->calls++, 0);
    answer->status = result->status;
    answer->connection = result->connection;
    answer->integer = result->status == LIO_OK ? result->reply->integer : 0;
    snprintf(answer->text, sizeof answer->text, "%s", text != NULL ? text : "");
}

static void submit(const char *words, lio_redis_fn *done, void *context)
{
    struct lio_redis_arg args[8];
    size_t count = 0;
    for (; *words != '\0'; words += strspn(words, " ")) {
        args[count] = (struct lio_redis_arg){words, strcspn(words, " ")};
        words += args[count++].size;
    }
    lio_redis_command(redis, args, count, done, context);
}

static void start(const char *words, struct answer *answer)
{
    *answer = (struct answer){0};
    submit(words, record, answer);
    assert_int_equal(answer->calls, 0);
}

static void expect(const struct answer *answer, enum lio_status status)
{
    RUN_UNTIL(answer->calls == 1);
    if (answer->status != status)
        fail_msg("status %d instead of %d: %s", answer->status, status, answer->text);
}

static struct answer ask(const char *words, enum lio_status status)
{
    struct answer answer;
    start(words, &answer);
    expect(&answer, status);
    return answer;
}

static void start_server(void)
{
    server_start(&server, "redis-server --bind 127.0.0.1 --port $PORT --save ''");
}

/* Takes up changes to `options`. */
static void renew_client(void)
{
    if (redis != NULL)
        lio_redis_free(redis);
    states = (struct states){0};
    redis = lio_redis_new(loop, &options);
}

static int set_up(void **state)
{
    loop_set_up(state);
    server_init(&server, NULL);
    start_server();
    address = (struct lio_redis_address){"127.0.0.1", server.port};
    options = (struct lio_redis_options){
        .addresses = &address,
        .address_count = 1,
        .timeout_ms = PATIENCE_MS,
        .max_waiting = 10000,
        .on_state = record_state,
        .context = &states,
    };
    renew_client();
    return 0;
}

static int tear_down(void **state)
{
    if (redis != NULL)
        lio_redis_free(redis);
    redis = NULL;
    server_stop(&server, SIGKILL);
    server_fini(&server);
    return loop_tear_down(state);
}

static void replies_and_refusals(void **state)
{
    (void)state;
    assert_string_equal(ask("SET key value", LIO_OK).text, "OK");
    assert_contains(ask("INCR key", LIO_REFUSED).text, "not an integer");
    struct answer answer = ask("GET key", LIO_OK);
    assert_string_equal(answer.text, "value");
    assert_int_equal(answer.connection, 1);
    assert_int_equal(states.ups, 1);
    assert_int_equal(states.downs, 0);
}

static void a_host_may_be_a_name(void **state)
{
    (void)state;
    address.host = "localhost";
    renew_client();
    ask("PING", LIO_OK);
}

static void expect_next_number(void *context, const struct lio_redis_result *result)
{
    assert_int_equal(result->status, LIO_OK);
    assert_int_equal(result->reply->integer, ++*(int *)context);
}

static void a_long_pipeline_keeps_its_order(void **state)
{
    (void)state;
    int last = 0;
    for (int i = 0; i < 5000; i++)
        submit("INCR counter", expect_next_number, &last);
    RUN_UNTIL(last == 5000);
}

static long count_server_reads(void)
{
    struct answer answer = ask("INFO stats", LIO_OK);
    const char *line = strstr(answer.text, "total_reads_processed:");
    assert_non_null(line);
    return strtol(strchr(line, ':') + 1, NULL, 10);
}

struct chain {
    struct lio_task task;
    int sent;
    int answered;
};

static void send_link(void *context)
{
    struct chain *chain = context;
    submit("INCR counter", expect_next_number, &chain->answered);
    sleep_ms(2); /* lets the server read, had this been written */
    if (++chain->sent < 10)
        lio_defer(loop, &chain->task, send_link, chain);
}

static void the_commands_of_a_turn_share_a_write(void **state)
{
    (void)state;
    long before = count_server_reads();
    struct chain chain = {0};
    lio_defer(loop, &chain.task, send_link, &chain);
    RUN_UNTIL(chain.answered == 10);
    assert_int_equal(count_server_reads() - before, 2); /* the other is INFO */
}

static void expect_echo(void *context, const struct lio_redis_result *result)
{
    struct lio_redis_arg *sent = context;
    assert_int_equal(result->status, LIO_OK);
    assert_int_equal(result->reply->len, sent->size);
    assert_true(memcmp(result->reply->str, sent->data, sent->size) == 0);
    sent->data = NULL;
}

static void any_bytes_of_any_size_come_back(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 9, 10, 4096, 16 << 20, 7000};
    static char bytes[16 << 20];
    struct lio_redis_arg sent[sizeof sizes / sizeof *sizes];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i % 251);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        sent[i] = (struct lio_redis_arg){bytes, sizes[i]};
        lio_redis_command(redis, (struct lio_redis_arg[]){{"ECHO", 4}, sent[i]}, 2, expect_echo,
                          &sent[i]);
    }
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        RUN_UNTIL(sent[i].data == NULL);
}

static void start_script(struct answer *answer)
{
    static const char script[] = "return redis.call('INCRBY', KEYS[1], ARGV[1])";
    *answer = (struct answer){0};
    lio_redis_eval(redis, script, (struct lio_redis_arg[]){{"sum", 3}, {"5", 1}}, 2, 1, record,
                   answer);
}

static void a_script_keeps_its_place_and_then_goes_by_digest(void **state)
{
    (void)state;
    struct answer first, second;
    start_script(&first);
    start_script(&second);
    assert_string_equal(ask("GET sum", LIO_OK).text, "10");
    struct answer statistics = ask("INFO commandstats", LIO_OK);
    assert_contains(statistics.text, "cmdstat_eval:calls=1,");
    assert_contains(statistics.text, "cmdstat_evalsha:calls=1,");
}

static void a_forgotten_script_is_sent_again(void **state)
{
    (void)state;
    for (int sum = 5; sum <= 15; sum += 5) {
        struct answer answer;
        start_script(&answer);
        expect(&answer, LIO_OK);
        assert_int_equal(answer.integer, sum);
        ask("SCRIPT FLUSH", LIO_OK);
    }
}

static void passwords_are_sent_and_never_shown(void **state)
{
    (void)state;
    ask("ACL SETUSER ann on >anns-secret +@all", LIO_OK);
    ask("CONFIG SET requirepass default-secret", LIO_OK);
    renew_client();
    assert_contains(ask("PING", LIO_UNAVAILABLE).text, "NOAUTH");

    options.password = "anns-secret";
    renew_client();
    assert_contains(ask("PING", LIO_UNAVAILABLE).text, "WRONGPASS");
    assert_lacks(states.cause, "secret");

    options.user = "ann";
    renew_client();
    assert_string_equal(ask("ACL WHOAMI", LIO_OK).text, "ann");

    options.user = NULL;
    options.password = "default-secret";
    renew_client();
    assert_string_equal(ask("ACL WHOAMI", LIO_OK).text, "default");
}

static void a_server_without_auth_does_not_echo_the_password(void **state)
{
    (void)state;
    server_stop(&server, SIGKILL);
    server_start(&server, "redis-server --bind 127.0.0.1 --port $PORT --rename-command AUTH ''");
    options.password = "secret";
    renew_client();
    assert_lacks(ask("PING", LIO_UNAVAILABLE).text, "secret");
}

static void too_many_commands_get_full(void **state)
{
    (void)state;
    options.max_waiting = 2;
    renew_client();
    struct answer answers[3];
    for (int i = 0; i < 3; i++)
        start("INCR counter", &answers[i]);
    expect(&answers[0], LIO_OK);
    expect(&answers[1], LIO_OK);
    expect(&answers[2], LIO_FULL);
    assert_int_equal(ask("INCR counter", LIO_OK).integer, 3);
}

static void a_killed_server_fails_calls_until_it_is_back(void **state)
{
    (void)state;
    uint64_t before = ask("PING", LIO_OK).connection;
    struct answer pending;
    start("BLPOP nothing 0", &pending);
    lio_loop_turn(loop, 0);
    server_stop(&server, SIGKILL);
    expect(&pending, LIO_UNAVAILABLE);
    ask("PING", LIO_UNAVAILABLE);
    run_for(200); /* several attempts, told as one loss */
    assert_int_equal(states.downs, 1);

    start_server();
    RUN_UNTIL(states.ups == 2);
    assert_int_not_equal(ask("PING", LIO_OK).connection, before);
}

static void a_restart_while_idle_fails_nothing(void **state)
{
    (void)state;
    uint64_t before = ask("PING", LIO_OK).connection;
    server_stop(&server, SIGKILL);
    start_server();
    assert_int_not_equal(ask("PING", LIO_OK).connection, before);
    assert_int_equal(states.downs, 0);
}

static void a_loss_while_idle_is_told(void **state)
{
    (void)state;
    RUN_UNTIL(states.ups == 1);
    server_stop(&server, SIGKILL);
    RUN_UNTIL(states.downs == 1);
}

static void ignore(void *context, const struct lio_redis_result *result)
{
    (void)context;
    (void)result;
}

static void use_short_timeout(void)
{
    options.timeout_ms = SHORT_TIMEOUT_MS;
    renew_client();
    ask("PING", LIO_OK);
}

static void a_frozen_server_times_out_under_steady_traffic(void **state)
{
    (void)state;
    use_short_timeout();
    server_freeze(&server);
    struct answer answer;
    start("PING", &answer);
    RUN_UNTIL((submit("PING", ignore, NULL), answer.calls == 1));
    assert_contains(answer.text, "in time");

    run_for(100); /* the kernel accepts a new connection, which proves nothing */
    start("PING", &answer);
    lio_loop_turn(loop, 0);
    assert_int_equal(answer.calls, 1);
    expect(&answer, LIO_UNAVAILABLE);

    server_thaw(&server);
    RUN_UNTIL(states.ups == 2);
    ask("PING", LIO_OK);
}

static void connecting_to_a_frozen_server_times_out(void **state)
{
    (void)state;
    server_freeze(&server);
    options.timeout_ms = 50;
    renew_client();
    assert_contains(ask("PING", LIO_UNAVAILABLE).text, "in time");
}

static void a_slow_pipeline_that_progresses_does_not_time_out(void **state)
{
    (void)state;
    use_short_timeout();
    struct answer answers[8];
    for (int i = 0; i < 8; i++)
        start("BLPOP nothing 0.1", &answers[i]);
    expect(&answers[7], LIO_OK);
}

static void a_stalled_client_reads_before_it_judges(void **state)
{
    (void)state;
    use_short_timeout();
    struct answer answer;
    start("BLPOP nothing 0.1", &answer);
    lio_loop_turn(loop, 0);
    stall_after_poll(SHORT_TIMEOUT_MS + 50);
    expect(&answer, LIO_OK);
}

static void retry_twice(void *context, const struct lio_redis_result *result)
{
    assert_int_equal(result->status, LIO_UNAVAILABLE);
    if (++*(int *)context < 3)
        submit("PING", retry_twice, context);
}

static void freeing_fails_all_that_is_pending(void **state)
{
    (void)state;
    for (int turns = 0; turns < 5; turns++) { /* from not yet connected to sent */
        renew_client();
        int failures = 0;
        submit("BLPOP nothing 0", retry_twice, &failures);
        for (int i = 0; i < turns; i++)
            lio_loop_turn(loop, 5);
        lio_redis_free(redis);
        redis = NULL;
        assert_int_equal(failures, 3);
        assert_int_equal(states.downs, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(replies_and_refusals),
        TEST(a_host_may_be_a_name),
        TEST(a_long_pipeline_keeps_its_order),
        TEST(the_commands_of_a_turn_share_a_write),
        TEST(any_bytes_of_any_size_come_back),
        TEST(a_script_keeps_its_place_and_then_goes_by_digest),
        TEST(a_forgotten_script_is_sent_again),
        TEST(passwords_are_sent_and_never_shown),
        TEST(a_server_without_auth_does_not_echo_the_password),
        TEST(too_many_commands_get_full),
        TEST(a_killed_server_fails_calls_until_it_is_back),
        TEST(a_restart_while_idle_fails_nothing),
        TEST(a_loss_while_idle_is_told),
        TEST(a_frozen_server_times_out_under_steady_traffic),
        TEST(connecting_to_a_frozen_server_times_out),
        TEST(a_slow_pipeline_that_progresses_does_not_time_out),
        TEST(a_stalled_client_reads_before_it_judges),
        TEST(freeing_fails_all_that_is_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
