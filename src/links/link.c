#include "links/link.h"

#include <curl/curl.h>
#include <idn2.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/timestamp.h"

#define DIGITS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum {
    BASE = 62,
    ROUNDS = 10,
};

/* A Feistel network on two halves of 62^3 and 62^4 values, which change places in each round. */
static const uint64_t halves[] = {(uint64_t)BASE * BASE * BASE, (uint64_t)BASE *BASE *BASE *BASE};

/* No user id has a slash, so this tells nothing of users' numbers. */
static uint64_t mask(const uint8_t *key, int round, uint64_t half)
{
    char input[2 + sizeof half] = {'/', (char)round};
    be64_store(input + 2, (int64_t)half);
    return (uint64_t)user_number(key, input, sizeof input) % halves[round % 2];
}

struct code code_of(const uint8_t key[USER_HASH_KEY_SIZE], int64_t counter)
{
    uint64_t sides[] = {(uint64_t)counter % halves[0], (uint64_t)counter / halves[0]};
    for (int round = 0; round < ROUNDS; round++) {
        int side = round % 2;
        sides[side] = (sides[side] + mask(key, round, sides[!side])) % halves[side];
    }
    struct code code = {0};
    uint64_t value = sides[1] * halves[0] + sides[0];
    for (int i = CODE_SIZE; i-- > 0; value /= BASE)
        code.text[i] = DIGITS[value % BASE];
    return code;
}

int64_t counter_of(const uint8_t key[USER_HASH_KEY_SIZE], const char *code)
{
    static const char digits[] = DIGITS;
    if (strspn(code, digits) != CODE_SIZE || code[CODE_SIZE] != '\0')
        return -1;
    uint64_t value = 0;
    for (int i = 0; i < CODE_SIZE; i++)
        value = value * BASE + (uint64_t)(strchr(digits, code[i]) - digits);
    uint64_t sides[] = {value % halves[0], value / halves[0]};
    for (int round = ROUNDS; round-- > 0;) {
        int side = round % 2;
        sides[side] = (sides[side] + halves[side] - mask(key, round, sides[!side])) % halves[side];
    }
    return (int64_t)(sides[1] * halves[0] + sides[0]);
}

int64_t code_number(const uint8_t key[USER_HASH_KEY_SIZE], const char *code)
{
    char text[sizeof "l/" + ALIAS_MAX] = "l/";
    size_t size = strnlen(code, ALIAS_MAX);
    memcpy(text + strlen("l/"), code, size);
    return user_number(key, text, strlen("l/") + size);
}

bool alias_parse(const char *text, struct code *code)
{
    size_t size = text != NULL ? strspn(text, DIGITS "-_") : 0;
    if (size == 0 || size > ALIAS_MAX || text[size] != '\0')
        return false;
    memcpy(code->text, text, size + 1);
    return true;
}

/*
 * As a browser maps it, which makes ASCII of full-width letters and other scripts' dots. The second
 * try admits the emoji that browsers do. What neither can map might be anything to a newer browser.
 */
static bool add_host(const char *host, struct buf *out)
{
    char *mapped = NULL;
    bool is_ascii = true;
    for (const char *at = host; *at != '\0'; at++)
        is_ascii &= (uint8_t)*at < 0x80;
    if (!is_ascii && idn2_to_ascii_8z(host, &mapped, IDN2_NONTRANSITIONAL) != IDN2_OK &&
        idn2_to_ascii_8z(host, &mapped, IDN2_TRANSITIONAL) != IDN2_OK)
        return false;
    const char *plain = is_ascii ? host : mapped;
    size_t size = strlen(plain);
    buf_printf(out, "%.*s", (int)size - (size > 0 && plain[size - 1] == '.'), plain);
    idn2_free(mapped);
    return true;
}

/* Adds the host, any port that is not the scheme's own, and the path, as a server would read them.
 */
static bool add_place(const char *url, struct buf *out)
{
    char *host = NULL, *port = NULL, *path = NULL;
    CURLU *parts = mem_check(curl_url());
    bool valid = curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                 curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK && add_host(host, out);
    if (valid) {
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
        curl_url_get(parts, CURLUPART_PATH, &path, CURLU_URLDECODE);
        buf_printf(out, ":%s%s", port != NULL ? port : "", path != NULL ? path : "");
    }
    curl_free(host);
    curl_free(port);
    curl_free(path);
    curl_url_cleanup(parts);
    return valid;
}

/* A browser takes an escaped dot for a step in the path too. */
static void add_with_plain_dots(const char *url, struct buf *out)
{
    for (const char *dot; (dot = strcasestr(url, "%2e")) != NULL; url = dot + strlen("%2e"))
        buf_printf(out, "%.*s.", (int)(dot - url), url);
    buf_add_string(out, url);
}

static bool check_place(const char *url, const char *base, struct error *error)
{
    struct buf plain = {0};
    struct buf place = {0};
    struct buf own_url = {0};
    struct buf own = {0};
    buf_printf(&own_url, "%s/l/", base != NULL ? base : "");
    add_with_plain_dots(url, &plain);
    bool valid =
        (add_place(plain.data, &place) || error_set(error, STATUS_INVALID, "is not a valid URL")) &&
        (base == NULL || !add_place(own_url.data, &own) ||
         strncasecmp(place.data, own.data, own.size) != 0 ||
         error_set(error, STATUS_INVALID, "is a short link itself"));
    buf_fini(&plain);
    buf_fini(&place);
    buf_fini(&own_url);
    buf_fini(&own);
    return valid;
}

static bool check_text(const char *url, struct error *error)
{
    if (url == NULL || strlen(url) > TARGET_URL_MAX)
        return error_set(error, STATUS_INVALID, "must be a URL of up to %d bytes", TARGET_URL_MAX);
    for (const uint8_t *at = (const uint8_t *)url; *at != '\0'; at++)
        if (*at <= ' ' || *at == 0x7f || *at == '\\' || (at[0] == 0xc2 && at[1] < 0xa0))
            return error_set(error, STATUS_INVALID,
                             "must have no control character, space or backslash");
    size_t start = strncasecmp(url, "https://", 8) == 0  ? 8
                   : strncasecmp(url, "http://", 7) == 0 ? 7
                                                         : 0;
    return (start > 0 && url[start] != '/') ||
           error_set(error, STATUS_INVALID, "must start with https:// or http://, and a host");
}

bool target_url_check(const char *field, const char *url, const char *base, struct error *error)
{
    return (check_text(url, error) && check_place(url, base, error)) ||
           error_prefix(error, "%s ", field);
}

void target_url_escape(const char *url, struct buf *out)
{
    for (const uint8_t *at = (const uint8_t *)url; *at != '\0'; at++)
        buf_printf(out, *at < 0x80 ? "%c" : "%%%02X", *at);
}

json_t *link_to_json(const struct link *link, const char *base)
{
    struct timestamp created = timestamp_format(link->created_ms);
    struct timestamp expires = timestamp_format(link->expires_ms);
    return json_pack(
        "{s:s, s:s, s:o*, s:s, s:s*, s:b, s:o*, s:I, s:o}", "code", link->code, "url", link->url,
        "short_url", base != NULL ? json_sprintf("%s/l/%s", base, link->code) : NULL, "created_at",
        created.text, "expires_at", link->expires_ms != 0 ? expires.text : NULL, "disabled",
        link->state != LINK_ON, "locked", link->state == LINK_LOCKED ? json_true() : NULL, "clicks",
        link->clicks, "clicks_by_day", json_loads(link->clicks_by_day, 0, NULL));
}

const struct error *no_such_link(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such link"};
    return &error;
}
