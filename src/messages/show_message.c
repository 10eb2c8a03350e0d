#include "messages/show_message.h"

#include <stdlib.h>

#include "base/mem.h"
#include "messages/store_conversations.h"
#include "service/context/signed_urls.h"

bool is_silenced(struct process *process, int64_t author, int64_t reader)
{
    enum user_state state = view_user_state(process->view, author);
    return state == USER_ERASING || (state == USER_SUSPENDED && reader != 0 && reader != author);
}

void show_message(struct process *process, const struct message *message, int64_t reader,
                  struct buf *out)
{
    size_t start = out->size;
    bool is_hidden = is_silenced(process, message->author, reader);
    message_render(message, is_hidden ? MESSAGE_HIDDEN : MESSAGE_SHOWN, out);
    if (message->attachments != NULL)
        signed_urls_finish(out, start);
}

struct holder_check {
    struct message_list list;
    int64_t seq;
    bool stands;
    done_fn *done;
    void *context;
};

static void take_holder(struct message_sink *sink, const struct message *message)
{
    struct holder_check *op = CONTAINER_OF(sink, struct holder_check, list.sink);
    op->stands = message->seq == op->seq && message->attachments != NULL;
}

static void end_check(void *context, const struct error *error)
{
    struct holder_check *op = context;
    op->done(op->context, error != NULL || op->stands ? error : no_such_message());
    free(op);
}

static void check_holder(struct service *service, int64_t id, int64_t seq, done_fn *done,
                         void *context)
{
    struct holder_check *op = mem_new(sizeof *op);
    *op = (struct holder_check){{.sink = {take_holder}}, seq, .done = done, .context = context};
    messages_load(service->store, id, 0, seq - 1, true, 1, &op->list, end_check, op);
}

const struct holder_kind message_holders[] = {{HOLDER_MESSAGE, check_holder}, {0}};
