/* Lists of the names that the caller has chosen: topics, lists or muted words. */
#include "base/timestamp.h"
#include "feed/cursor.h"
#include "http/handlers.h"

struct name_list {
    enum collection collection;
    size_t limit;
    struct entry_rows rows;
};

static json_t *render_item(const struct entry *entry)
{
    if (entry->collection != COLLECTION_MUTED_WORDS)
        return json_string(entry->name);
    struct timestamp until = timestamp_format(entry->until_ms);
    return json_pack("{s:s, s:s?}", "words", entry->name, "until",
                     entry->until_ms != 0 ? until.text : NULL);
}

static json_t *render_list(const struct name_list *list)
{
    static const char *const fields[] = {
        [COLLECTION_TOPICS] = "topics",
        [COLLECTION_MUTED_WORDS] = "muted_words",
        [COLLECTION_LISTS] = "lists",
    };
    const struct entry_rows *rows = &list->rows;
    json_t *items = json_array();
    for (size_t i = 0; i < rows->count && i < list->limit; i++)
        json_array_append_new(items, render_item(&rows->items[i]));
    struct cursor_text next = list_position_to_next(
        &(struct list_position){rows->since[list->limit], rows->items[list->limit].target});
    return json_pack("{s:o, s:s?}", fields[list->collection], items, "next",
                     rows->count > list->limit ? next.text : NULL);
}

static void send_list(void *exchange, const struct error *error)
{
    exchange_send_json_result(exchange, 200,
                              error == NULL ? render_list(exchange_state(exchange)) : NULL, error);
}

bool get_entry_names(struct request *request, struct error *error)
{
    struct name_list *list = exchange_new_state(request->exchange, sizeof *list);
    struct list_position position;
    list->collection = (enum collection)request->variant;
    if (!request_position(request, &position, error) ||
        !request_limit(request, &list->limit, error))
        return false;
    entries_load(request->service->store, request->actor.user.number, list->collection, position,
                 list->limit + 1, &list->rows, send_list, request->exchange);
    return true;
}
