#include "base/settings.h"

#include <inttypes.h>
#include <jansson.h>
#include <sodium.h>

#include "base/mem.h"

int settings_line(const struct settings *settings, const char *key)
{
    return (int)json_integer_value(json_object_get(settings->file_lines, key));
}

char *settings_fingerprints(const struct settings *settings, const uint8_t key[16])
{
    json_t *fingerprints = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (settings->file_values, name, value) {
        uint8_t hash[crypto_shorthash_BYTES];
        crypto_shorthash(hash, (const uint8_t *)json_string_value(value), json_string_length(value),
                         key);
        json_object_set_new(fingerprints, name, json_sprintf("%016" PRIx64, be64_load(hash)));
    }
    char *text = mem_check(json_dumps(fingerprints, JSON_COMPACT));
    json_decref(fingerprints);
    return text;
}
