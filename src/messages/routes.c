#include "messages/handlers.h"

#include "messages/store_changes.h"

/* clang-format off */
const struct route messages_routes[] = {
    {"GET",    "conversations",                PORT_API, USER,        SCOPE_MESSAGE, OWN_LISTS, .handle = get_conversations},
    {"POST",   "conversations",                PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = start_conversation},
    {"GET",    "conversations/changes",        PORT_API, USER,        SCOPE_MESSAGE, "user limit cursor since", .handle = get_changes},
    {"GET",    "conversations/settings",       PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = get_settings},
    {"PATCH",  "conversations/settings",       PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = patch_settings},
    {"GET",    "conversations/{}",             PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user with", .handle = get_conversation},
    {"PATCH",  "conversations/{}",             PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_DESCRIBE},
    {"PUT",    "conversations/{}/members/{}",  PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_ADD},
    {"DELETE", "conversations/{}/members/{}",  PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_REMOVE},
    {"GET",    "conversations/{}/messages",    PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user limit cursor after", .handle = get_messages},
    {"POST",   "conversations/{}/messages",    PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_SEND, .flags = ROUTE_POSTS},
    {"PATCH",  "conversations/{}/messages/{}", PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_EDIT},
    {"DELETE", "conversations/{}/messages/{}", PORT_API, USER_OR_APP, SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_DELETE},
    {"PUT",    "conversations/{}/marker",      PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = change_conversation, .variant = CHAT_MARK},
    {"PUT",    "conversations/{}/typing",      PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = set_typing, .variant = true},
    {"DELETE", "conversations/{}/typing",      PORT_API, USER,        SCOPE_MESSAGE, "user", .handle = set_typing, .variant = false},
    {"GET",    "presence",                     PORT_API, USER,        SCOPE_MESSAGE, "user id*", .handle = get_presence},
    {0},
};
/* clang-format on */
