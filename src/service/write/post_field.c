#include "service/write/post_field.h"

#include "base/part.h"

void post_field_complete(struct service *service, const char *name, const struct user *author,
                         json_t *list, struct error *refusal, done_fn *done, void *context)
{
    PARTS_FOREACH_ROW (struct post_field, field, post_fields) {
        if (strcmp(field->name, name) == 0 && part_is_on(field_part, service->process->settings)) {
            field->complete(service, author, list, refusal, done, context);
            return;
        }
    }
    error_format(refusal, STATUS_INVALID, "%s are switched off in this installation", name);
    done(context, NULL);
}
