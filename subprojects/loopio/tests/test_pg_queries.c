#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>

#include "pg_fixture.h"

static void scalars_come_back(void **state)
{
    (void)state;
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, INT64_MIN);
    lio_pg_add_bool(&params, true);
    lio_pg_add_text(&params, "zoë'; --");
    lio_pg_add_text(&params, "");
    lio_pg_add_text(&params, NULL);
    lio_pg_add_bytes(&params, "a\0b", 3);
    lio_pg_add_bytes(&params, NULL, 0);
    struct lio_pg_row row = ask_row("SELECT $1, $2, $3, $4, $5, $6, $7 IS NULL", &params);
    assert_int_equal(params.count, 0);

    size_t size;
    assert_int_equal(lio_pg_next_int(&row), INT64_MIN);
    assert_true(lio_pg_next_bool(&row));
    assert_string_equal(lio_pg_next_text(&row), "zoë'; --");
    assert_string_equal(lio_pg_next_text(&row), "");
    assert_null(lio_pg_next_text(&row));
    assert_memory_equal(lio_pg_next_bytes(&row, &size), "a\0b", 3);
    assert_int_equal(size, 3);
    assert_false(lio_pg_next_bool(&row));
}

static void narrow_integers_and_nulls_are_read(void **state)
{
    (void)state;
    struct lio_pg_row row = ask_row(
        "SELECT -2::int2, 200::int2, -70000::int4, NULL::int8, NULL::bool, NULL::bytea", NULL);
    size_t size;
    assert_int_equal(lio_pg_next_int(&row), -2);
    assert_int_equal(lio_pg_next_int(&row), 200);
    assert_int_equal(lio_pg_next_int(&row), -70000);
    assert_int_equal(lio_pg_next_int(&row), 0);
    assert_false(lio_pg_next_bool(&row));
    assert_non_null(lio_pg_next_bytes(&row, &size));
    assert_int_equal(size, 0);
}

static void arrays_fill_side_by_side(void **state)
{
    (void)state;
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *numbers = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *texts = lio_pg_add_text_array(&params);
    lio_pg_add_int_array(&params);
    const char *words[] = {"a,b", NULL, ""};
    for (int i = 0; i < 3; i++) {
        lio_pg_push_int(numbers, i - 1);
        lio_pg_push_text(texts, words[i]);
    }
    struct lio_pg_row row = ask_row("SELECT $1::text, $2::text, $3 = '{}'", &params);
    assert_string_equal(lio_pg_next_text(&row), "{-1,0,1}");
    assert_string_equal(lio_pg_next_text(&row), "{\"a,b\",NULL,\"\"}");
    assert_true(lio_pg_next_bool(&row));
}

static void values_larger_than_the_socket_buffers_pass_both_ways(void **state)
{
    (void)state;
    static char bytes[8 << 20];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i % 251);
    struct answer answers[3];
    for (int i = 0; i < 3; i++) {
        struct lio_pg_params params = {0};
        lio_pg_add_bytes(&params, bytes, sizeof bytes);
        start("SELECT $1", &params, &answers[i]);
    }
    for (int i = 0; i < 3; i++) {
        expect(&answers[i], LIO_OK);
        size_t size;
        const void *echo = lio_pg_next_bytes(&answers[i].row, &size);
        assert_int_equal(size, sizeof bytes);
        assert_true(memcmp(echo, bytes, size) == 0);
    }
}

static int unread_bytes_from_server(void)
{
    for (int fd = 0; fd < 256; fd++) {
        struct sockaddr_in peer = {0};
        socklen_t peer_size = sizeof peer;
        int size;
        if (getpeername(fd, (struct sockaddr *)&peer, &peer_size) == 0 &&
            peer.sin_family == AF_INET && ntohs(peer.sin_port) == server.port &&
            ioctl(fd, FIONREAD, &size) == 0)
            return size;
    }
    return 0;
}

static void a_result_that_has_arrived_is_read_in_one_turn(void **state)
{
    (void)state;
    static const char sql[] = "SELECT repeat('x', 100) FROM generate_series(1, 300)";
    struct answer answer = ask(sql, LIO_OK); /* prepares it, which has a result of its own */
    start(sql, NULL, &answer);
    lio_loop_turn(loop, 0);

    /* The server writes 8 KB at a time, and this answer ends in the fifth write. */
    uint64_t give_up = now_ms() + PATIENCE_MS;
    for (; unread_bytes_from_server() <= 4 * 8192; sleep_ms(1))
        assert_true(now_ms() < give_up);
    lio_loop_turn(loop, 0);
    assert_int_equal(answer.calls, 1);
    assert_int_equal(PQntuples(answer.row.rows), 300);
}

static void each_query_is_a_transaction_of_its_own(void **state)
{
    (void)state;
    ask("CREATE TEMP TABLE numbers (n int8 PRIMARY KEY)", LIO_OK);
    struct answer answers[3];
    for (int i = 0; i < 3; i++) {
        struct lio_pg_params params = {0};
        lio_pg_add_int(&params, i / 2);
        start("INSERT INTO numbers VALUES ($1)", &params, &answers[i]);
    }
    expect(&answers[0], LIO_OK);
    expect(&answers[1], LIO_REFUSED);
    expect(&answers[2], LIO_OK);
    assert_string_equal(answers[1].sqlstate, "23505");
    assert_int_equal(ask_int("SELECT count(*) FROM numbers"), 2);
}

static void a_failed_commit_is_a_refusal(void **state)
{
    (void)state;
    ask("CREATE TEMP TABLE late (n int8 UNIQUE DEFERRABLE INITIALLY DEFERRED)", LIO_OK);
    struct answer refused, next;
    start("INSERT INTO late VALUES (1), (1) RETURNING n", NULL, &refused);
    start("SELECT count(*) FROM late", NULL, &next);
    expect(&refused, LIO_REFUSED);
    assert_string_equal(refused.sqlstate, "23505");
    expect(&next, LIO_OK);
    assert_int_equal(lio_pg_next_int(&next.row), 0);
}

static void a_statement_is_prepared_once(void **state)
{
    (void)state;
    static const char sql[] = "SELECT count(*) FROM pg_prepared_statements";
    for (int i = 0; i < 3; i++)
        assert_int_equal(ask_int(sql), 1);
    assert_int_equal(ask_int("SELECT max(generic_plans) FROM pg_prepared_statements"), 3);
}

static void a_statement_may_be_sent_with_other_types(void **state)
{
    (void)state;
    static const char sql[] = "SELECT $1::text";
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, 7);
    struct lio_pg_row row = ask_row(sql, &params);
    assert_string_equal(lio_pg_next_text(&row), "7");
    lio_pg_add_text(&params, "8 letters");
    row = ask_row(sql, &params);
    assert_string_equal(lio_pg_next_text(&row), "8 letters");
}

static void a_failed_prepare_is_reported_and_tried_again(void **state)
{
    (void)state;
    static const char sql[] = "SELECT count(*) FROM missing";
    struct answer answers[3];
    for (int i = 0; i < 3; i++)
        start(sql, NULL, &answers[i]);
    for (int i = 0; i < 3; i++) {
        expect(&answers[i], LIO_REFUSED);
        assert_string_equal(answers[i].sqlstate, "42P01");
    }
    ask("CREATE TEMP TABLE missing ()", LIO_OK);
    assert_int_equal(ask_int(sql), 0);
}

static void a_statement_whose_columns_changed_is_prepared_again(void **state)
{
    (void)state;
    static const char sql[] = "SELECT * FROM growing";
    ask("CREATE TEMP TABLE growing (a int8)", LIO_OK);
    ask(sql, LIO_OK);
    ask("ALTER TABLE growing ADD b int8", LIO_OK);
    ask(sql, LIO_REFUSED);
    assert_int_equal(PQnfields(ask_row(sql, NULL).rows), 2);
}

static void a_cause_is_one_line_of_whole_characters(void **state)
{
    (void)state;
    assert_string_equal(ask("DO $$ BEGIN RAISE E'a\\n\\x1b b\\n'; END $$", LIO_REFUSED).cause,
                        "a b");
    struct answer answer = ask("DO $$ BEGIN RAISE '%', repeat('é', 999); END $$", LIO_REFUSED);
    assert_int_equal(strlen(answer.cause), 510);
}

static void sessions_have_their_settings(void **state)
{
    (void)state;
    options.setup = "SET work_mem = '5MB'";
    renew_pool();
    struct lio_pg_row row =
        ask_row("SELECT current_setting('work_mem'), current_setting('application_name'), source "
                "FROM pg_settings WHERE name = 'client_encoding' AND setting = 'UTF8'",
                NULL);
    assert_string_equal(lio_pg_next_text(&row), "5MB");
    assert_string_equal(lio_pg_next_text(&row), "test_pg_queries");
    assert_string_equal(lio_pg_next_text(&row), "client");
}

static void no_query_runs_without_its_setup(void **state)
{
    (void)state;
    options.setup = "SET no_such_setting = 1";
    renew_pool();
    assert_contains(ask("CREATE TABLE never ()", LIO_UNAVAILABLE).cause, "no_such_setting");
    options.setup = NULL;
    renew_pool();
    ask("SELECT FROM never", LIO_REFUSED);
}

static void copy_fails_instead_of_hanging(void **state)
{
    (void)state;
    assert_contains(ask("COPY (SELECT 1) TO STDOUT", LIO_UNAVAILABLE).cause, "COPY");
    assert_int_equal(ask_int("SELECT 1"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(scalars_come_back),
        TEST(narrow_integers_and_nulls_are_read),
        TEST(arrays_fill_side_by_side),
        TEST(values_larger_than_the_socket_buffers_pass_both_ways),
        TEST(a_result_that_has_arrived_is_read_in_one_turn),
        TEST(each_query_is_a_transaction_of_its_own),
        TEST(a_failed_commit_is_a_refusal),
        TEST(a_statement_is_prepared_once),
        TEST(a_statement_may_be_sent_with_other_types),
        TEST(a_failed_prepare_is_reported_and_tried_again),
        TEST(a_statement_whose_columns_changed_is_prepared_again),
        TEST(a_cause_is_one_line_of_whole_characters),
        TEST(sessions_have_their_settings),
        TEST(no_query_runs_without_its_setup),
        TEST(copy_fails_instead_of_hanging),
    };
    return cmocka_run_group_tests(tests, postgres_set_up, postgres_tear_down);
}
