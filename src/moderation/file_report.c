/* A report first counts against its reporter's day, on their shard, and is then filed on its
 * target's. */
#include <inttypes.h>
#include <stdlib.h>

#include "moderation/handlers.h"
#include "moderation/store.h"
#include "service/read/read_posts.h"

static step_fn load_post, copy_post, spend, file, check_filed;
static step_fn *const steps_on_post[] = {load_post, copy_post, spend, file, check_filed, NULL};
static step_fn *const steps_on_user[] = {spend, file, check_filed, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    char retry_key[RETRY_KEY_MAX + 1];
    struct filing filing;
    struct post_lookup post;
    enum write_outcome spent;
};

static void load_post(void *context)
{
    struct operation *op = context;
    find_post(op->service, &(struct actor){.user = op->filing.reporter}, &op->filing.report.post,
              &op->post, AWAIT(&op->steps));
}

static void copy_post(void *context)
{
    struct operation *op = context;
    if (steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL)))
        return;
    struct rendered_post *subject = visible_post_subject(&op->post.visible);
    struct buf json = {0};
    visible_post_render(&(struct visible_post){.post = subject}, &(struct words){0}, &json);
    op->filing.copy = copy_as_evidence(json.data);
    op->filing.report.post.id = subject->id;
    op->filing.report.user.number = subject->author;
    buf_fini(&json);
}

static void spend(void *context)
{
    struct operation *op = context;
    const struct report *report = &op->filing.report;
    if (report->user.number == op->filing.reporter.number)
        steps_fail(&op->steps,
                   ERROR(STATUS_INVALID, "a user cannot report themselves, or their own post"));
    else
        reports_spend(op->service->store, &op->filing.reporter,
                      report->post.id != 0 ? report->post.id : report->user.number, &op->spent,
                      AWAIT(&op->steps));
}

static void refuse_until_tomorrow(struct operation *op)
{
    static const int64_t day = 86400;
    const struct process *process = op->service->process;
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64, day - process_time_ms(process) / 1000 % day);
    exchange_add_header(op->exchange, "retry-after", seconds);
    steps_fail(&op->steps, ERROR(STATUS_RATE_LIMITED, "a user may make %" PRId64 " reports a day",
                                 process->settings->moderation.daily_reports));
}

static void file(void *context)
{
    struct operation *op = context;
    if (op->spent == WRITE_OVER_LIMIT)
        refuse_until_tomorrow(op);
    else if (!steps_fail(&op->steps,
                         outcome_refusal(op->spent, &op->filing.reporter, &(struct error){0})))
        reports_file(op->service->store, &op->filing, AWAIT(&op->steps));
}

static void check_filed(void *context)
{
    struct operation *op = context;
    const struct filing *filing = &op->filing;
    struct error refusal;
    steps_fail(&op->steps, filing->outcome == 0
                               ? no_such_post()
                               : outcome_refusal(filing->outcome, &filing->report.user, &refusal));
}

static json_t *render(const struct filing *filing)
{
    const struct report *report = &filing->report;
    bool is_on_post = report->post.id != 0;
    return json_pack(
        "{s:o, s:o}", "id", json_sprintf("%" PRId64, filing->item), is_on_post ? "post" : "user",
        is_on_post ? json_sprintf("%" PRId64, report->post.id) : json_string(report->user.name));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    post_lookup_fini(&op->post);
    free(op->filing.copy);
    exchange_send_json_result(op->exchange, op->filing.outcome == WRITE_NEEDLESS ? 200 : 201,
                              error == NULL ? render(&op->filing) : NULL, error);
}

bool post_report(struct request *request, struct error *error)
{
    static const char *const fields[] = {"post", "user", "reason", "text", NULL};
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    struct report *report = &op->filing.report;
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL && request_retry_key(request, op->retry_key, error) &&
                 report_init(report, object, request->service->process->hash_key, error);
    json_decref(object);
    if (!valid)
        return false;
    op->exchange = request->exchange;
    op->service = request->service;
    op->filing.reporter = request->actor.user;
    op->filing.retry_key = op->retry_key[0] != '\0' ? op->retry_key : NULL;
    steps_run(&op->steps, report->user.name[0] != '\0' ? steps_on_user : steps_on_post, end, op);
    return true;
}
