/* Muted words. The filter applies them, from the follow set. */
#include "base/part.h"
#include "http/handlers.h"
#include "http/route.h"
#include "openapi.json.h"
#include "service/write/change_entry.h"

/* The variant is an enum relation_action. */
static bool set_words(struct request *request, struct error *error)
{
    struct entry_change change = {request->actor.user,
                                  {.collection = COLLECTION_MUTED_WORDS},
                                  .action = (enum relation_action)request->variant};
    if (!request_path_entry(request, 1, &change.entry, error) ||
        !(change.action == ACTION_BEGIN ? request_until(request, &change.entry.until_ms, error)
                                        : request_has_no_fields(request, error)))
        return false;
    change_entry(request->service, &change, exchange_send_nothing, request->exchange);
    return true;
}

/* clang-format off */
static const struct route muted_words_routes[] = {
    {"GET",    "muted-words",     PORT_API, USER,        SCOPE_READ,  "user limit cursor", .handle = get_entry_names, .variant = COLLECTION_MUTED_WORDS},
    {"PUT",    "muted-words/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_words, .variant = ACTION_BEGIN},
    {"DELETE", "muted-words/{}",  PORT_API, USER,        SCOPE_GRAPH, "user", .handle = set_words, .variant = ACTION_END},
    {0},
};
/* clang-format on */

const struct part muted_words_part = {
    .name = "muted_words", .routes = muted_words_routes, .openapi = JSON_OPENAPI};
