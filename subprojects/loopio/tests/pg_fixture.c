#include "pg_fixture.h"

#include <signal.h>
#include <stdio.h>

struct server server;
struct states states;
struct lio_pg_options options;
struct lio_pg *pg;

static char conninfo[128];
static PGresult *copies[256];
static size_t copy_count;

void start_postgres(void)
{
    server_start(&server, "postgres -D data -h 127.0.0.1 -p $PORT -k '' -F -c shared_buffers=8MB");
    for (uint64_t give_up = now_ms() + PATIENCE_MS; PQping(conninfo) != PQPING_OK; sleep_ms(5))
        assert_true(now_ms() < give_up);
}

int postgres_set_up(void **state)
{
    (void)state;
    server_init(&server, "postgres");
    server_run(&server, "initdb -D data -U tester -A trust -E UTF8 --no-locale --no-sync");
    snprintf(conninfo, sizeof conninfo, "host=127.0.0.1 port=%d user=tester dbname=postgres",
             server.port);
    start_postgres();
    return 0;
}

int postgres_tear_down(void **state)
{
    (void)state;
    server_stop(&server, SIGQUIT);
    server_fini(&server);
    return 0;
}

void renew_pool(void)
{
    if (pg != NULL)
        lio_pg_free(pg);
    states = (struct states){0};
    pg = lio_pg_new(loop, &options);
}

int pool_set_up(void **state)
{
    loop_set_up(state);
    options = (struct lio_pg_options){
        .conninfo = conninfo,
        .connections = 1,
        .timeout_ms = PATIENCE_MS,
        .max_waiting = 1000,
        .on_state = record_state,
        .context = &states,
    };
    renew_pool();
    return 0;
}

int pool_tear_down(void **state)
{
    if (pg != NULL)
        lio_pg_free(pg);
    pg = NULL;
    while (copy_count > 0)
        PQclear(copies[--copy_count]);
    return loop_tear_down(state);
}

static void record(void *context, const struct lio_pg_result *result)
{
    struct answer *answer = context;
    assert_int_equal(answer->calls++, 0);
    answer->status = result->status;
    if (result->status == LIO_OK) {
        assert_true(copy_count < sizeof copies / sizeof copies[0]);
        answer->row.rows = copies[copy_count++] = PQcopyResult(result->rows, PG_COPYRES_TUPLES);
        return;
    }
    snprintf(answer->cause, sizeof answer->cause, "%s", result->cause);
    assert_lacks(answer->cause, "\n");
    if (result->status == LIO_REFUSED)
        snprintf(answer->sqlstate, sizeof answer->sqlstate, "%s", result->sqlstate);
}

void start(const char *sql, struct lio_pg_params *params, struct answer *answer)
{
    *answer = (struct answer){0};
    lio_pg_query(pg, sql, params, record, answer);
    assert_int_equal(answer->calls, 0);
}

void expect(const struct answer *answer, enum lio_status status)
{
    RUN_UNTIL(answer->calls == 1);
    if (answer->status != status)
        fail_msg("status %d instead of %d: %s", answer->status, status, answer->cause);
}

struct answer ask(const char *sql, enum lio_status status)
{
    struct answer answer;
    start(sql, NULL, &answer);
    expect(&answer, status);
    return answer;
}

struct lio_pg_row ask_row(const char *sql, struct lio_pg_params *params)
{
    struct answer answer;
    start(sql, params, &answer);
    expect(&answer, LIO_OK);
    return answer.row;
}

int64_t ask_int(const char *sql)
{
    struct lio_pg_row row = ask_row(sql, NULL);
    return lio_pg_next_int(&row);
}
