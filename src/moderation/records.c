#include "moderation/records.h"

#include <stdlib.h>

#include "base/mem.h"
#include "moderation/store.h"
#include "moderation/store_lists.h"

struct exported {
    struct export_batch *batch;
    struct list_page page;
    done_fn *done;
    void *context;
};

static void add_lines(void *context, const struct error *error)
{
    struct exported *op = context;
    for (size_t i = 0; error == NULL && i < op->page.count; i++)
        export_add_line(op->batch->out, mem_check(json_loads(op->page.rows[i].json, 0, NULL)));
    op->batch->more = op->page.more;
    op->batch->cursor.number = ~op->page.position;
    op->done(op->context, error);
    list_page_fini(&op->page);
    free(op);
}

/* Only those that the user has made. An export's cursor rises, while a list's position falls. */
static void export_reports(struct export_batch *batch, done_fn *done, void *context)
{
    struct exported *op = mem_new(sizeof *op);
    *op = (struct exported){batch,
                            {LIST_OWN_REPORTS, .viewer = batch->user.number,
                             .position = ~batch->cursor.number, .limit = EXPORT_ROWS_MAX},
                            done,
                            context};
    list_page_read(batch->store, &op->page, add_lines, op);
}

const struct export_section moderation_exports[] = {{"reports", export_reports}, {0}};

static void forget_user(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                        void *context)
{
    moderation_forget_user(service->store, user, unfinished, done, context);
}

const struct erasure_task moderation_erasures[] = {{"reports and rulings", forget_user}, {0}};
