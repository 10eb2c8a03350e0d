/* One PostgreSQL server for a test program, and a new pool for each test. */
#pragma once

#include "harness.h"
#include "loopio/pg.h"
#include "server.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, pool_set_up, pool_tear_down)

extern struct server server;
extern struct states states;
extern struct lio_pg_options options;
extern struct lio_pg *pg;

int postgres_set_up(void **state);
int postgres_tear_down(void **state);
int pool_set_up(void **state);
int pool_tear_down(void **state);

void start_postgres(void);

/* Takes up changes to `options`. */
void renew_pool(void);

struct answer {
    int calls;
    enum lio_status status;
    char sqlstate[6];
    char cause[512];
    struct lio_pg_row row; /* the first; it lives until the test ends */
};

void start(const char *sql, struct lio_pg_params *params, struct answer *answer);
void expect(const struct answer *answer, enum lio_status status);

/* These start a query and wait for it. */
struct answer ask(const char *sql, enum lio_status status);
struct lio_pg_row ask_row(const char *sql, struct lio_pg_params *params);
int64_t ask_int(const char *sql);
