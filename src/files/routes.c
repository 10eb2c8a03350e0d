#include "feed/id.h"
#include "files/handlers.h"

/* clang-format off */
const struct route files_routes[] = {
    {"PUT",    "chunks/{}",            PORT_API, USER, SCOPE_FILES, "user", .handle = put_chunk, .flags = ROUTE_LARGE | ROUTE_STORES},
    {"POST",   "files",                PORT_API, USER, SCOPE_FILES, "user", .handle = save_file, .flags = ROUTE_LARGE},
    {"GET",    "files",                PORT_API, USER, SCOPE_FILES, "user limit cursor since", .handle = get_files},
    {"GET",    "files/{}",             PORT_API, USER, SCOPE_FILES, "user", .handle = get_file, .variant = false},
    {"DELETE", "files/{}",             PORT_API, USER, SCOPE_FILES, "user base", .handle = delete_file},
    {"GET",    "files/{}/versions",    PORT_API, USER, SCOPE_FILES, "user limit cursor", .handle = get_file, .variant = true},
    {"DELETE", "files/{}/versions/{}", PORT_API, USER, SCOPE_FILES, "user", .handle = delete_file},
    {"GET",    "files/{}/content",     PORT_API, USER, SCOPE_FILES, "user version thumbnail", .handle = get_content, .flags = ROUTE_SIGNED},
    {0},
};
/* clang-format on */

bool request_file(const struct request *request, int64_t *id, struct error *error)
{
    const char *text = request->target.segments[1];
    return id_parse(text, strlen(text), id) ||
           error_set(error, STATUS_INVALID,
                     "the file in the path must be a number of up to 63 bits");
}

bool version_parse(const char *field, const char *text, int64_t *version, struct error *error)
{
    *version = 0;
    return text == NULL || (id_parse(text, strlen(text), version) && *version > 0) ||
           error_set(error, STATUS_INVALID, "%s must be a whole number from 1", field);
}
