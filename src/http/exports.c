/* A user's export, which is read only as fast as the client takes it. */
#include <stdlib.h>

#include "base/mem.h"
#include "http/handlers.h"
#include "http/streaming_response.h"
#include "service/read/export.h"

struct download {
    struct requester requester;
    struct user_export *records;
    struct exchange *exchange; /* until the first piece */
    struct streaming_response *response;
    struct buf piece;
    bool reading;
};

static void end(struct download *download, const struct error *error)
{
    if (download->response != NULL)
        streaming_response_end(download->response, error == NULL);
    else
        exchange_fail(download->exchange, error);
    export_free(download->records);
    buf_fini(&download->piece);
    free(download);
}

static void on_ready(void *context);

static void on_piece(void *context, const struct error *error)
{
    struct download *download = context;
    download->reading = false;
    if (error != NULL || download->piece.size == 0) {
        end(download, error);
        return;
    }
    if (download->response == NULL)
        download->response = streaming_response_start(download->exchange, "application/x-ndjson",
                                                      on_ready, download);
    streaming_response_send(download->response, &download->piece);
}

static void read_piece(struct download *download)
{
    download->reading = true;
    export_next(download->records, &download->piece, on_piece, download);
}

static void on_ready(void *context)
{
    struct download *download = context;
    if (download->reading)
        return;
    if (streaming_response_has_client(download->response))
        read_piece(download);
    else
        end(download, NULL);
}

static bool has_left(const struct requester *requester)
{
    const struct download *download = CONTAINER_OF(requester, struct download, requester);
    return download->response != NULL ? streaming_response_is_abandoned(download->response)
                                      : exchange_is_abandoned(download->exchange);
}

bool get_export(struct request *request, struct error *error)
{
    struct user user;
    if (!request_path_user(request, &user, error))
        return false;
    struct download *download = mem_new(sizeof *download);
    download->requester = (struct requester){user.number, has_left};
    download->records = export_new(request->service, &download->requester, &user);
    download->exchange = request->exchange;
    read_piece(download);
    return true;
}
