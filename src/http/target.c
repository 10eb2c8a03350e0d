#include "http/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool decode(char *text, char plus, const char *part, struct error *error)
{
    char *out = text;
    for (const char *in = text; *in != '\0'; in++) {
        if (*in != '%') {
            *out++ = (char)(*in == '+' ? plus : *in);
            continue;
        }
        if (!isxdigit((unsigned char)in[1]) || !isxdigit((unsigned char)in[2]))
            return error_set(error, STATUS_INVALID, "%.40s has a %% without two hex digits", part);
        *out = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
        if (*out++ == '\0')
            return error_set(error, STATUS_INVALID, "%.40s contains a control character, %%00",
                             part);
        in += 2;
    }
    *out = '\0';
    return true;
}

static bool parse_path(struct target *target, char *path, struct error *error)
{
    for (char *segment; (segment = strsep(&path, "/")) != NULL;) {
        if (target->segment_count == TARGET_SEGMENTS_MAX)
            return error_set(error, STATUS_NOT_FOUND, "no such route");
        if (!decode(segment, '+', "the path", error))
            return false;
        target->segments[target->segment_count++] = segment;
    }
    return true;
}

static bool parse_query(struct target *target, char *query, struct error *error)
{
    for (char *value; (value = strsep(&query, "&")) != NULL;) {
        if (*value == '\0')
            continue;
        if (target->parameter_count == TARGET_PARAMETERS_MAX)
            return error_set(error, STATUS_INVALID, "the query has over %d parameters",
                             TARGET_PARAMETERS_MAX);
        char *name = strsep(&value, "=");
        if (!decode(name, ' ', "the query", error) ||
            (value != NULL && !decode(value, ' ', name, error)))
            return false;
        target->parameters[target->parameter_count++] =
            (struct parameter){name, value != NULL ? value : ""};
    }
    return true;
}

bool target_parse(struct target *target, char *text, size_t size, struct error *error)
{
    target->segment_count = 0;
    target->parameter_count = 0;
    if (size > TARGET_SIZE_MAX)
        return error_set(error, STATUS_INVALID, "the URL has %zu bytes; the limit is %d", size,
                         TARGET_SIZE_MAX);
    if (text[0] != '/' || strlen(text) != size)
        return error_set(error, STATUS_INVALID, "the URL is not a path");
    char *query = text + 1;
    char *path = strsep(&query, "?");
    return parse_path(target, path, error) && parse_query(target, query, error);
}

const char *target_value(const struct target *target, const char *name)
{
    for (size_t i = 0; i < target->parameter_count; i++)
        if (strcmp(target->parameters[i].name, name) == 0)
            return target->parameters[i].value;
    return NULL;
}

/* What follows `name` in the list, or NULL if it is not there. */
static const char *find_name(const char *names, const char *name)
{
    size_t wanted = strlen(name);
    for (size_t size; *names != '\0'; names += size + strspn(names + size, "* ")) {
        size = strcspn(names, "* ");
        if (size == wanted && memcmp(names, name, size) == 0)
            return names + size;
    }
    return NULL;
}

bool target_check_parameters(const struct target *target, const char *names, struct error *error)
{
    for (size_t i = 0; i < target->parameter_count; i++) {
        const struct parameter *parameter = &target->parameters[i];
        const char *after = find_name(names, parameter->name);
        if (after == NULL)
            return error_set(error, STATUS_INVALID,
                             "unknown parameter \"%.100s\"; this route takes: %s", parameter->name,
                             names);
        if (*after != '*' && target_value(target, parameter->name) != parameter->value)
            return error_set(error, STATUS_INVALID, "%s is given more than once", parameter->name);
    }
    return true;
}
