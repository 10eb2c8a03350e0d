#include "store/admin/staging.h"

#include "staging.sql.h"
#include "store/pg/rows.h"

enum {
    SEND_SIZE = 64 * 1024,
    SIDE_NUMBERS = 3,
};

static bool run_script(struct staging *staging, const char *sql, struct error *error)
{
    return session_send_script(&staging->session, sql, error) &&
           session_await(&staging->session, error);
}

bool staging_open(struct staging *staging, const struct store *store, enum staging_kind kind,
                  struct error *error)
{
    return session_open(&staging->session, &store_cluster(store)->servers[STORE_HOME], error) &&
           staging_begin(staging, kind, error);
}

void staging_close(struct staging *staging)
{
    session_close(&staging->session);
    buf_fini(&staging->rows);
}

bool staging_begin(struct staging *staging, enum staging_kind kind, struct error *error)
{
    static const char *const scripts[] = {SQL_STAGE_FOLLOWS, SQL_STAGE_RECORDS, SQL_STAGE_IDS,
                                          SQL_STAGE_POSTS};
    static const char header[19] = "PGCOPY\n\377\r\n";
    buf_add(&staging->rows, header, sizeof header);
    return run_script(staging, scripts[kind], error);
}

static void add_value(struct buf *rows, const void *data, size_t size)
{
    uint32_t length = htobe32(data != NULL ? (uint32_t)size : UINT32_MAX);
    buf_add(rows, &length, sizeof length);
    if (data != NULL)
        buf_add(rows, data, size);
}

bool staging_add(struct staging *staging, const int64_t *numbers, size_t number_count,
                 const char *const *texts, size_t text_count, struct error *error)
{
    struct buf *rows = &staging->rows;
    uint16_t count = htobe16((uint16_t)(number_count + text_count));
    buf_add(rows, &count, sizeof count);
    for (size_t i = 0; i < number_count; i++)
        add_value(rows, &(uint64_t){htobe64((uint64_t)numbers[i])}, sizeof *numbers);
    for (size_t i = 0; i < text_count; i++)
        add_value(rows, texts[i], texts[i] != NULL ? strlen(texts[i]) : 0);
    return rows->size < SEND_SIZE || session_copy(&staging->session, rows, false, error);
}

bool staging_end(struct staging *staging, struct error *error)
{
    buf_add(&staging->rows, "\377\377", 2);
    return session_copy(&staging->session, &staging->rows, true, error) &&
           session_await(&staging->session, error);
}

bool staging_seal(struct staging *staging, struct error *error)
{
    return staging_end(staging, error) && run_script(staging, SQL_LOCK_IMPORTS, error);
}

static bool declare(struct staging *staging, enum staged_list list, int64_t pass,
                    struct error *error)
{
    if (list == STAGED_USERS || list == STAGED_IDENTIFIED_POSTS)
        return run_script(
            staging, list == STAGED_USERS ? SQL_GROUP_FOLLOWS : SQL_LIST_IDENTIFIED_POSTS, error);
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, pass);
    const char *sql = list == STAGED_POSTS ? SQL_LIST_STAGED_POSTS : SQL_LIST_STAGED_RECORDS;
    return session_run(&staging->session, sql, &params, SESSION_NO_TIMEOUT, NULL, error);
}

bool staging_list(struct staging *staging, enum staged_list list, int64_t pass,
                  staging_page_fn *take, void *context, struct error *error)
{
    bool going = declare(staging, list, pass, error);
    for (int count = STAGING_PAGE; going && count == STAGING_PAGE;) {
        PGresult *rows = session_query(&staging->session, SQL_FETCH_STAGED, NULL, error);
        count = PQntuples(rows);
        going = rows != NULL && (count == 0 || take(context, rows, error));
        PQclear(rows);
    }
    return going && run_script(staging, SQL_CLOSE_STAGED, error);
}

bool staging_read_followees(struct staging *staging, int64_t user, struct numbers *followees,
                            struct error *error)
{
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, user);
    PGresult *rows = session_query(&staging->session, SQL_READ_STAGED_SIDES, &params, error);
    struct numbers sides = {0};
    if (rows == NULL)
        return false;
    rows_next_numbers(&(struct lio_pg_row){rows, 0, 0}, &sides);
    for (size_t i = 0; i < sides.count; i += SIDE_NUMBERS)
        if (sides.items[i + 1] != 0)
            numbers_add(followees, sides.items[i]);
    numbers_fini(&sides);
    PQclear(rows);
    return true;
}

PGresult *staging_find_posts(struct staging *staging, struct post_name *const *names, size_t count,
                             struct error *error)
{
    struct lio_pg_params params = {0};
    struct lio_pg_bytes *ids = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *authors = lio_pg_add_int_array(&params);
    struct lio_pg_bytes *keys = lio_pg_add_text_array(&params);
    for (size_t i = 0; i < count; i++) {
        lio_pg_push_int(ids, names[i]->id);
        lio_pg_push_int(authors, names[i]->author.number);
        lio_pg_push_text(keys, names[i]->key);
    }
    return session_query(&staging->session, SQL_FIND_STAGED_POSTS, &params, error);
}

bool staging_commit(struct staging *staging, enum staging_kind kind, int64_t *batches,
                    struct error *error)
{
    const char *sql = kind == STAGING_FOLLOWS ? SQL_COMMIT_STAGED_FOLLOWS SQL_COMMIT_VOIDS
                                              : SQL_COMMIT_STAGED_POSTS SQL_COMMIT_VOIDS;
    return run_script(staging, sql, error) && session_run(&staging->session, SQL_COUNT_BATCHES,
                                                          NULL, SESSION_NO_TIMEOUT, batches, error);
}
