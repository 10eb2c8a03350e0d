/* A report first counts against its reporter's day, on their shard, and is then filed on its
 * target's. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/part.h"
#include "feed/fields.h"
#include "moderation/handlers.h"
#include "moderation/store.h"
#include "service/read/read_posts.h"
#include "service/read/reportable.h"

static step_fn load_post, copy_post, load_other, copy_other, spend, file, check_filed;
static step_fn *const steps_on_post[] = {load_post, copy_post, spend, file, check_filed, NULL};
static step_fn *const steps_on_other[] = {load_other, copy_other, spend, file, check_filed, NULL};
static step_fn *const steps_on_user[] = {spend, file, check_filed, NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    char retry_key[RETRY_KEY_MAX + 1];
    struct filing filing;
    struct post_lookup post;
    const struct reportable *kind;
    json_t *named;
    struct evidence evidence;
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

static void load_other(void *context)
{
    struct operation *op = context;
    op->kind->load(op->service, &op->filing.reporter, op->named, &op->evidence, AWAIT(&op->steps));
}

static void copy_other(void *context)
{
    struct operation *op = context;
    struct buf about = {0};
    buf_printf(&about, "{\"%s\":%s}", op->kind->name, op->evidence.name);
    op->filing.about = about.data;
    op->filing.copy = mem_copy_string(op->evidence.copy);
    op->filing.key = op->evidence.key;
    op->filing.report.user = op->evidence.author;
}

static void spend(void *context)
{
    struct operation *op = context;
    const struct report *report = &op->filing.report;
    if (report->user.number == op->filing.reporter.number)
        steps_fail(
            &op->steps,
            ERROR(STATUS_INVALID, "a user cannot report themselves, or their own post or message"));
    else
        reports_spend(op->service->store, &op->filing.reporter,
                      report->post.id != 0 ? report->post.id : report->user.number ^ op->filing.key,
                      &op->spent, AWAIT(&op->steps));
}

static void refuse_until_tomorrow(struct operation *op)
{
    exchange_retry_tomorrow(op->exchange);
    steps_fail(&op->steps, ERROR(STATUS_RATE_LIMITED, "a user may make %" PRId64 " reports a day",
                                 op->service->process->settings->moderation.daily_reports));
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
    free(op->filing.about);
    free(op->evidence.name);
    free(op->evidence.copy);
    json_decref(op->named);
    exchange_send_json_result(op->exchange, op->filing.outcome == WRITE_NEEDLESS ? 200 : 201,
                              error == NULL ? render(&op->filing) : NULL, error);
}

static const struct reportable *kind_named_in(const json_t *object, const struct settings *settings)
{
    PARTS_FOREACH_ROW (struct reportable, kind, reportables)
        if (part_is_on(kind_part, settings) && field_get(object, kind->name) != NULL)
            return kind;
    return NULL;
}

bool post_report(struct request *request, struct error *error)
{
    static const char *const fields[] = {"post", "user", "reason", "text", NULL};
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    struct report *report = &op->filing.report;
    json_t *object = request->body.size > 0 ? request_object(request, NULL, error)
                                            : request_object(request, fields, error);
    op->kind = kind_named_in(object, request->service->process->settings);
    if (op->kind != NULL) {
        op->named = json_incref(field_get(object, op->kind->name));
        json_object_del(object, op->kind->name);
    }
    bool valid =
        object != NULL && fields_check(object, fields, error) &&
        request_retry_key(request, op->retry_key, error) &&
        report_init(report, object, op->kind != NULL, request->service->process->hash_key, error);
    json_decref(object);
    if (!valid) {
        json_decref(op->named);
        return false;
    }
    op->exchange = request->exchange;
    op->service = request->service;
    op->filing.reporter = request->actor.user;
    op->filing.retry_key = op->retry_key[0] != '\0' ? op->retry_key : NULL;
    steps_run(&op->steps,
              op->kind != NULL               ? steps_on_other
              : report->user.name[0] != '\0' ? steps_on_user
                                             : steps_on_post,
              end, op);
    return true;
}
