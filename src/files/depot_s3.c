/* S3, with the bucket in the path. libcurl signs each request. */
#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "files/depot.h"

enum {
    CONNECT_TIMEOUT_MS = 3000,
    TIMEOUT_MS = 30 * 1000,
};

struct s3_call {
    const char *method;
    const char *target; /* what follows the bucket in the URL */
    const char *range;
    const void *body; /* of a PUT, as are the next two */
    size_t size;
    const struct hash_text *hash;
};

static size_t keep(const char *bytes, size_t size, size_t count, void *context)
{
    struct buf *out = context;
    if (out->size > (size_t)2 * CHUNK_SIZE_MAX)
        return 0;
    buf_add(out, bytes, size * count);
    return size * count;
}

/* Each thread keeps its connection. */
static CURL *prepare(const struct depot *depot, const struct s3_call *call)
{
    static _Thread_local CURL *curl;
    const struct settings *settings = depot->settings;
    const char *endpoint = settings->files.s3_endpoint;
    struct buf url = {0};
    struct buf scheme = {0};
    if (curl == NULL)
        curl = mem_check(curl_easy_init());
    curl_easy_reset(curl);
    buf_printf(&url, "%s/%s%s", endpoint, depot->place, call->target);
    buf_printf(&scheme, "aws:amz:%s:s3", settings->files.s3_region);
    curl_easy_setopt(curl, CURLOPT_URL, url.data);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_RANGE, call->range);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, scheme.data);
    curl_easy_setopt(curl, CURLOPT_USERNAME, settings->files.s3_access_key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, settings->files.s3_secret_key);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep);
    if (call->body != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)call->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
    }
    if (strncasecmp(endpoint, "http://", strlen("http://")) == 0)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*"); /* a proxy could read the files */
    buf_fini(&scheme);
    buf_fini(&url);
    return curl;
}

/* Before version 8.1, libcurl leaves out the hash of the body, which S3 needs. */
static struct curl_slist *headers_for(const struct s3_call *call)
{
    struct hash_text empty = hash_of("", 0);
    char line[128];
    snprintf(line, sizeof line, "x-amz-content-sha256: %s",
             call->body != NULL ? call->hash->hex : empty.hex);
    struct curl_slist *headers = mem_check(curl_slist_append(NULL, line));
    if (call->body != NULL)
        mem_check(curl_slist_append(headers, "content-type: application/octet-stream"));
    return headers;
}

/* Adds the answer to `out`. No error quotes more of it than its code. */
static bool perform(const struct depot *depot, const struct s3_call *call, struct buf *out,
                    struct error *error)
{
    long status = 0;
    size_t start = out->size;
    CURL *curl = prepare(depot, call);
    struct curl_slist *headers = headers_for(call);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, out);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(headers);
    if (result != CURLE_OK)
        return error_set(error, STATUS_UNAVAILABLE, "the store of files fails: %s",
                         curl_easy_strerror(result));
    if (status / 100 == 2)
        return true;
    const char *code = out->size > start ? strstr(out->data + start, "<Code>") : NULL;
    code = code != NULL ? code + strlen("<Code>") : "";
    bool is_missing = strncmp(code, "NoSuchKey<", strlen("NoSuchKey<")) == 0;
    return error_set(error,
                     is_missing      ? STATUS_NOT_FOUND
                     : status == 416 ? STATUS_WRONG_HASH
                                     : STATUS_UNAVAILABLE,
                     "the store of files answers %ld %.*s", status, (int)strcspn(code, "<"), code);
}

static bool perform_on(const struct depot *depot, const char *key, struct s3_call call,
                       struct buf *out, struct error *error)
{
    char target[160];
    struct buf unwanted = {0};
    snprintf(target, sizeof target, "/%s", key);
    call.target = target;
    bool performed = perform(depot, &call, out != NULL ? out : &unwanted, error);
    buf_fini(&unwanted);
    return performed;
}

static bool write_chunk(const struct depot *depot, const char *key, const void *bytes, size_t size,
                        const struct hash_text *hash, struct error *error)
{
    return perform_on(depot, key,
                      (struct s3_call){"PUT", .body = bytes, .size = size, .hash = hash}, NULL,
                      error);
}

static bool read_chunk(const struct depot *depot, const char *key, int64_t start, int64_t size,
                       struct buf *out, struct error *error)
{
    char range[48];
    snprintf(range, sizeof range, "%" PRId64 "-%" PRId64, start, start + size - 1);
    return perform_on(depot, key, (struct s3_call){"GET", .range = range}, out, error);
}

static bool remove_chunk(const struct depot *depot, const char *key, struct error *error)
{
    return perform_on(depot, key, (struct s3_call){.method = "DELETE"}, NULL, error) ||
           error->status == STATUS_NOT_FOUND;
}

/* Our keys need no escapes in XML. Returns whether more pages follow. */
static bool take_names(const char *page, const char *prefix, struct buf *names, char last[128])
{
    for (const char *at = page; (at = strstr(at, "<Key>")) != NULL;) {
        at += strlen("<Key>");
        size_t size = strcspn(at, "<");
        size_t skipped = strlen(prefix) + 1;
        const char *bytes = strstr(at, "<Size>");
        if (size <= skipped || bytes == NULL)
            continue;
        snprintf(last, 128, "%.*s", (int)(size - skipped), at + skipped);
        buf_printf(names, "%lld %s\n", strtoll(bytes + strlen("<Size>"), NULL, 10), last);
    }
    return strstr(page, "<IsTruncated>true") != NULL;
}

/* libcurl signs the query as it stands, so it is sorted and escaped here. */
static bool list_chunks(const struct depot *depot, const char *prefix, struct buf *names,
                        struct error *error)
{
    char last[128] = "";
    char *folder = mem_check(curl_easy_escape(NULL, prefix, 0));
    bool listed = true;
    for (bool has_more = true; listed && has_more;) {
        struct buf query = {0};
        struct buf page = {0};
        buf_printf(&query, "?list-type=2&prefix=%s%%2F", folder);
        if (last[0] != '\0')
            buf_printf(&query, "&start-after=%s%%2F%s", folder, last);
        listed = perform(depot, &(struct s3_call){"GET", .target = query.data}, &page, error);
        has_more = listed && page.size > 0 && take_names(page.data, prefix, names, last);
        buf_fini(&query);
        buf_fini(&page);
    }
    curl_free(folder);
    return listed;
}

const struct depot_kind s3_depot = {1 << 20, write_chunk, read_chunk, remove_chunk, list_chunks};
