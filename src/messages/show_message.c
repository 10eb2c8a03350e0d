#include "messages/show_message.h"

bool is_silenced(struct process *process, int64_t author, int64_t reader)
{
    enum user_state state = view_user_state(process->view, author);
    return state == USER_ERASING || (state == USER_SUSPENDED && reader != 0 && reader != author);
}

void show_message(struct process *process, const struct message *message, int64_t reader,
                  struct buf *out)
{
    message_render(message, is_silenced(process, message->author, reader), out);
}
