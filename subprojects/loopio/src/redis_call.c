/* hiredis formats with sprintf(), once for each argument, which is too slow for hundreds of keys.
 */
#include "redis_call.h"

#include <stdlib.h>
#include <string.h>

#include "mem.h"

static const char line_end[2] = {'\r', '\n'};

struct lio_redis_arg lio_redis_text(const char *text)
{
    return (struct lio_redis_arg){text, strlen(text)};
}

static size_t count_digits(size_t number)
{
    size_t digits = 1;
    for (; number >= 10; number /= 10)
        digits++;
    return digits;
}

static size_t header_size(size_t number)
{
    return 1 + count_digits(number) + sizeof line_end;
}

static char *put_header(char *out, char type, size_t number)
{
    *out++ = type;
    char *end = out + count_digits(number);
    for (char *digit = end; digit > out; number /= 10)
        *--digit = (char)('0' + number % 10);
    return mempcpy(end, line_end, sizeof line_end);
}

static size_t args_size(struct lio_redis_args args)
{
    size_t size = 0;
    for (size_t i = 0; i < args.count; i++)
        size += header_size(args.items[i].size) + args.items[i].size + sizeof line_end;
    return size;
}

static char *put_args(char *out, struct lio_redis_args args)
{
    for (size_t i = 0; i < args.count; i++) {
        out = put_header(out, '$', args.items[i].size);
        if (args.items[i].size > 0)
            out = mempcpy(out, args.items[i].data, args.items[i].size);
        out = mempcpy(out, line_end, sizeof line_end);
    }
    return out;
}

/* Leaves the tail for the caller to write. */
static struct lio_redis_call *start_call(struct lio_redis_args head, size_t count, size_t tail_size,
                                         lio_redis_fn *done, void *context)
{
    size_t size = header_size(count) + args_size(head) + tail_size;
    struct lio_redis_call *call = lio_check(malloc(sizeof *call + size));
    *call = (struct lio_redis_call){.done = done, .context = context, .count = count, .size = size};
    put_args(put_header(call->request, '*', count), head);
    return call;
}

struct lio_redis_call *lio_redis_call_new(struct lio_redis_args head, struct lio_redis_args tail,
                                          lio_redis_fn *done, void *context)
{
    size_t tail_size = args_size(tail);
    struct lio_redis_call *call =
        start_call(head, head.count + tail.count, tail_size, done, context);
    put_args(call->request + call->size - tail_size, tail);
    return call;
}

struct lio_redis_call *lio_redis_call_with_head(const struct lio_redis_call *call,
                                                struct lio_redis_args old_head,
                                                struct lio_redis_args head)
{
    size_t tail_size = call->size - header_size(call->count) - args_size(old_head);
    struct lio_redis_call *copy =
        start_call(head, call->count, tail_size, call->done, call->context);
    copy->slot = call->slot;
    copy->redirections = call->redirections;
    memcpy(copy->request + copy->size - tail_size, call->request + call->size - tail_size,
           tail_size);
    return copy;
}

void lio_redis_call_complete(struct lio_redis_call *call, const struct lio_redis_result *result)
{
    call->done(call->context, result);
    free(call);
}

struct lio_redis_call *lio_redis_calls_pop(struct lio_redis_calls *calls)
{
    struct lio_redis_call *call = STAILQ_FIRST(calls);
    if (call != NULL)
        STAILQ_REMOVE_HEAD(calls, link);
    return call;
}
