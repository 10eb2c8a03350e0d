#include "base/settings_load.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>

#include "base/ini_file.h"
#include "base/mem.h"
#include "base/named_key.h"
#include "base/settings_doubt.h"
#include "base/settings_table.h"

#define ENVIRONMENT_PREFIX "FEEDD_"
#define SERVER_PREFIX "servers."
#define KEY_PREFIX "keys."

enum {
    MISTAKES_MAX = 50,
};

struct load {
    struct settings *settings;
    const char *path;
    struct buf *mistakes;
    int mistake_count;
};

/* `line` is 0 for a place without lines. */
static void add_mistake(struct load *load, const char *place, int line, const struct error *error)
{
    if (++load->mistake_count == MISTAKES_MAX + 1)
        buf_add_string(load->mistakes, "there are more mistakes\n");
    if (load->mistake_count > MISTAKES_MAX)
        return;
    buf_add_string(load->mistakes, ERROR(STATUS_INVALID, "%s", place)->detail);
    if (line > 0)
        buf_printf(load->mistakes, ":%d", line);
    buf_printf(load->mistakes, ": %s\n", error->detail);
}

static bool names_server(const char *key)
{
    return strncmp(key, SERVER_PREFIX, strlen(SERVER_PREFIX)) == 0;
}

static bool set_server(struct settings *settings, const char *name, const char *conninfo,
                       struct error *error)
{
    if (!setting_is_name(name))
        return error_set(error, STATUS_INVALID,
                         "write a server as NAME = CONNINFO, where NAME has 1 to 63 letters, "
                         "digits, \"_\" and \"-\"");
    if (conninfo[0] == '\0')
        return error_set(error, STATUS_INVALID, "servers.%s has no connection string", name);

    size_t at = 0;
    while (at < settings->servers.count && strcmp(settings->servers.items[at].name, name) != 0)
        at++;
    if (at == SERVERS_MAX)
        return error_set(error, STATUS_INVALID, "there are more than %d servers", SERVERS_MAX);
    struct server_setting *server = &settings->servers.items[at];
    if (at == settings->servers.count) {
        server->name = mem_copy_string(name);
        settings->servers.count++;
    }
    free(server->conninfo);
    server->conninfo = mem_copy_string(conninfo);
    return true;
}

static bool names_key(const char *key)
{
    return strncmp(key, KEY_PREFIX, strlen(KEY_PREFIX)) == 0;
}

static bool set_key(struct settings *settings, const char *name, const char *text,
                    struct error *error)
{
    struct named_key key;
    if (!named_key_init(&key, name, text, error))
        return false;
    size_t at = 0;
    while (at < settings->keys.count && strcmp(settings->keys.items[at].name, name) != 0)
        at++;
    if (at < settings->keys.count)
        named_key_fini(&settings->keys.items[at]);
    else
        settings->keys.items = mem_resize(settings->keys.items, ++settings->keys.count, sizeof key);
    settings->keys.items[at] = key;
    return true;
}

static bool parse_entry(struct settings *settings, const char *key, const char *value,
                        struct error *error)
{
    if (u8_check((const uint8_t *)value, strlen(value)) != NULL)
        return error_set(error, STATUS_INVALID, "the value is not valid UTF-8");
    if (names_server(key))
        return set_server(settings, key + strlen(SERVER_PREFIX), value, error);
    if (names_key(key))
        return set_key(settings, key + strlen(KEY_PREFIX), value, error);

    /* A secret that has slipped onto a line of its own looks like a name if it ends with "=". */
    if (strlen(key) >= SETTING_KEY_MIN_SIZE)
        return error_set(error, STATUS_INVALID,
                         "unknown setting; a value must be on the same line as its name");
    const struct setting *setting = setting_find(key, error);
    return setting != NULL && setting_parse(setting, settings, value, error);
}

/* `key` is in lower case. */
static bool set(struct settings *settings, const char *key, const char *value, struct error *error)
{
    bool valid = parse_entry(settings, key, value, error);
    if (!valid && names_key(key))
        settings_doubt(settings, "auth.server_keys");
    else if (!valid)
        settings_doubt_entry(settings, key, value);
    return valid;
}

/* A line without a key may be any setting's, or a heading whose loss misplaces the lines below. */
static void on_file_mistake(void *context, int line, const char *key, const char *value,
                            const char *cause)
{
    struct load *load = context;
    if (key != NULL)
        settings_doubt_entry(load->settings, key, value);
    else
        settings_doubt(load->settings, "all");
    add_mistake(load, load->path, line, ERROR(STATUS_INVALID, "%s", cause));
}

static void on_file_entry(void *context, int line, const char *key, const char *value)
{
    struct load *load = context;
    int earlier = settings_line(load->settings, key);
    struct error error;
    if (!set(load->settings, key, value, &error))
        add_mistake(load, load->path, line, &error);
    else if (earlier != 0)
        on_file_mistake(
            load, line, key, value,
            ERROR(STATUS_INVALID, "%s is already set on line %d", key, earlier)->detail);
    json_object_set_new(load->settings->file_lines, key, json_integer(line));
}

static bool load_file(struct load *load)
{
    struct ini_file_reader reader = {on_file_entry, on_file_mistake, load};
    struct error error;
    if (load->path == NULL || ini_file_read(load->path, &reader, &error))
        return true;
    on_file_mistake(load, 0, NULL, NULL, error.detail);
    return false;
}

static void remember(struct settings *settings, const char *prefix, const char *name, json_t *value)
{
    struct buf key = {0};
    buf_printf(&key, "%s%s", prefix, name);
    json_object_set_new(settings->file_values, key.data, value);
    buf_fini(&key);
}

static void remember_file_values(struct settings *settings)
{
    SETTINGS_FOREACH (setting) {
        struct buf text = {0};
        setting_format(setting, settings, &text);
        if (!setting->live)
            json_object_set_new(settings->file_values, setting->key, json_string(text.data));
        buf_fini(&text);
    }
    for (size_t i = 0; i < settings->servers.count; i++) {
        const struct server_setting *server = &settings->servers.items[i];
        remember(settings, SERVER_PREFIX, server->name, json_string(server->conninfo));
    }
    for (size_t i = 0; i < settings->keys.count; i++) {
        const struct named_key *key = &settings->keys.items[i];
        remember(settings, KEY_PREFIX, key->name, json_sprintf("%u %s", key->rights, key->secret));
    }
}

/* The text before "=", in lower case. Free it. */
static char *key_of(const char *assignment)
{
    char *key = mem_copy(assignment, strcspn(assignment, "="));
    for (char *c = key; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    return key;
}

/* Scripts and orchestrators set FEEDD_ variables too, so only a near miss counts as a mistake. */
static void load_variable(struct load *load, const char *assignment)
{
    char *name = mem_copy(assignment, strcspn(assignment, "="));
    char *key = key_of(assignment + strlen(ENVIRONMENT_PREFIX));
    const char *value = assignment + strlen(name) + 1;
    char *underscore = strchr(key, '_');
    if (underscore != NULL)
        *underscore = '.';

    size_t distance;
    setting_nearest(key, &distance);
    struct error error;
    bool meant = value[0] != '\0' &&
                 (distance <= SETTING_TYPO_DISTANCE || names_server(key) || names_key(key));
    if (meant && !set(load->settings, key, value, &error))
        add_mistake(load, name, 0, &error);
    free(key);
    free(name);
}

static int compare_names(const void *a, const void *b)
{
    const struct server_setting *left = a;
    const struct server_setting *right = b;
    return strverscmp(left->name, right->name);
}

static void load_environment(struct load *load)
{
    size_t in_file = load->settings->servers.count;
    for (char **variable = environ; variable != NULL && *variable != NULL; variable++)
        if (strncmp(*variable, ENVIRONMENT_PREFIX, strlen(ENVIRONMENT_PREFIX)) == 0 &&
            strchr(*variable, '=') != NULL)
            load_variable(load, *variable);

    /* The first server is the home server, and the environment has no order of its own. */
    qsort(load->settings->servers.items + in_file, load->settings->servers.count - in_file,
          sizeof(struct server_setting), compare_names);
}

static bool override(struct settings *settings, const char *key, const char *equals,
                     struct error *error)
{
    if (equals == NULL)
        return error_set(error, STATUS_INVALID, "expected KEY=VALUE");
    const struct setting *setting = setting_find(key, error);
    if (setting != NULL && setting->live)
        return error_set(error, STATUS_INVALID,
                         "%s is the same for all processes; change it with `feedctl config set`",
                         key);
    return set(settings, key, equals + 1, error);
}

static void load_overrides(struct load *load, const struct string_list *overrides)
{
    for (size_t i = 0; overrides != NULL && i < overrides->count; i++) {
        char *key = key_of(overrides->items[i]);
        struct error error;
        if (!override(load->settings, key, strchr(overrides->items[i], '='), &error)) {
            add_mistake(load, "--set", 0, &error);
            settings_doubt_entry(load->settings, key, "");
        }
        free(key);
    }
}

static bool is_empty(const struct setting *setting, const struct settings *settings)
{
    struct buf text = {0};
    setting_format(setting, settings, &text);
    bool empty = text.size == 0;
    buf_fini(&text);
    return empty;
}

/* A mistake that lies in no single line. `key` says which line to name, if the file has it. */
static void add_gap(struct load *load, const char *key, const char *in_doubt,
                    const struct error *error)
{
    add_mistake(load, load->path != NULL ? load->path : "the settings",
                settings_line(load->settings, key), error);
    settings_doubt(load->settings, in_doubt);
}

/* Such a key would have the rights of whichever line is found first. */
static bool is_repeated(const struct settings *settings, size_t index)
{
    const char *secret = settings->keys.items[index].secret;
    bool found = false;
    for (size_t i = 0; i < settings->auth.server_keys.count; i++)
        found |= strcmp(settings->auth.server_keys.items[i], secret) == 0;
    for (size_t i = 0; i < settings->auth.jwt_secrets.count; i++)
        found |= strcmp(settings->auth.jwt_secrets.items[i], secret) == 0;
    for (size_t i = 0; i < index; i++)
        found |= strcmp(settings->keys.items[i].secret, secret) == 0;
    return found;
}

static void check_whole(struct load *load)
{
    const struct settings *settings = load->settings;

    /* A line that was refused above leaves its setting empty, which is no second mistake. */
    bool lines_refused = load->mistake_count > 0;
    SETTINGS_FOREACH (setting) {
        const char *key = setting->key;
        if (!setting->required || !is_empty(setting, settings))
            continue;
        if (lines_refused && settings_line(settings, key) != 0)
            settings_doubt(load->settings, key);
        else
            add_gap(load, key, key, ERROR(STATUS_INVALID, "%s is required", key));
    }
    if (settings->servers.count == 0)
        add_gap(load, SERVER_PREFIX, "servers",
                ERROR(STATUS_INVALID, "[servers] needs a PostgreSQL server, such as "
                                      "pg0 = host=127.0.0.1 dbname=feedd"));

    for (size_t i = 0; i < settings->keys.count; i++)
        if (is_repeated(settings, i))
            add_gap(load, KEY_PREFIX, "auth.server_keys",
                    ERROR(STATUS_INVALID, "keys.%s is the same as another key or secret",
                          settings->keys.items[i].name));

    const char *lone = settings->api.tls_key != NULL ? "api.tls_key" : "api.tls_certificate";
    if ((settings->api.tls_key == NULL) != (settings->api.tls_certificate == NULL))
        add_gap(load, lone, "api.tls_certificate api.tls_key",
                ERROR(STATUS_INVALID, "TLS needs both api.tls_certificate and api.tls_key"));
}

bool settings_load(struct settings *settings, const char *path, const struct string_list *overrides,
                   struct buf *mistakes)
{
    *settings = (struct settings){
        .servers.items = mem_new_array(SERVERS_MAX, sizeof(struct server_setting)),
        .file_lines = json_object(),
        .file_values = json_object(),
        .in_doubt = json_object(),
    };
    SETTINGS_FOREACH (setting)
        if (!setting_parse(setting, settings, setting->fallback, &(struct error){0}))
            abort();

    struct load load = {settings, path, mistakes, 0};
    if (!load_file(&load))
        return false;
    remember_file_values(settings);
    load_environment(&load);
    load_overrides(&load, overrides);
    check_whole(&load);
    return load.mistake_count == 0;
}

void settings_fini(struct settings *settings)
{
    SETTINGS_FOREACH (setting)
        setting_clear(setting, settings);
    for (size_t i = 0; i < settings->servers.count; i++) {
        free(settings->servers.items[i].name);
        free(settings->servers.items[i].conninfo);
    }
    free(settings->servers.items);
    for (size_t i = 0; i < settings->keys.count; i++)
        named_key_fini(&settings->keys.items[i]);
    free(settings->keys.items);
    json_decref(settings->file_lines);
    json_decref(settings->file_values);
    json_decref(settings->in_doubt);
    *settings = (struct settings){0};
}
