#include "store/cluster/process_report.h"

#include <math.h>

#include "process_report.sql.h"

void process_report_send(struct store *store, const struct process_report *report, done_fn *done,
                         void *context)
{
    static const struct statement statement = {SQL_REPORT_PROCESS, STORE_WRITE, NULL};
    struct lio_pg_params params = {0};
    lio_pg_add_int(&params, report->id);
    lio_pg_add_text(&params, report->role);
    lio_pg_add_text(&params, report->host);
    lio_pg_add_int(&params, report->pid);
    lio_pg_add_text(&params, FEEDD_VERSION);
    lio_pg_add_text(&params, report->url);
    lio_pg_add_text(&params, report->fingerprints);
    lio_pg_add_int(&params, report->settings_version);
    lio_pg_add_int(&params, report->settled);
    lio_pg_add_int(&params, report->catch_up_request);
    lio_pg_add_int(&params, llround(report->traffic.seconds * 1000));
    lio_pg_add_int(&params, llround(report->traffic.pages));
    lio_pg_add_int(&params, llround(report->traffic.posts));
    struct lio_pg_bytes *calls = lio_pg_add_int_array(&params);
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        lio_pg_push_int(calls, report->shard_calls[shard]);
    store_call(store, STORE_HOME, &statement, &params, NULL, done, context);
}

void process_report_withdraw(struct store *store, int64_t process, done_fn *done, void *context)
{
    static const struct statement statement = {SQL_SIGN_OFF, STORE_WRITE, NULL};
    store_call_with(store, STORE_HOME, &statement, process, NULL, done, context);
}
