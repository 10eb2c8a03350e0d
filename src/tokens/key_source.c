#include "tokens/key_source.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

#include "base/mem.h"

enum {
    FETCH_TIMEOUT_MS = 3000,
    DOCUMENT_SIZE_MAX = 1 << 20,
};

static bool is_https(const char *url)
{
    return strncasecmp(url, "https://", strlen("https://")) == 0;
}

bool key_source_is_safe(const char *url)
{
    CURLU *parts = mem_check(curl_url());
    char *host = NULL;
    struct in_addr address;
    bool safe = curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    if (safe && !is_https(url))
        safe = strncasecmp(url, "http://", strlen("http://")) == 0 &&
               (strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                (inet_pton(AF_INET, host, &address) == 1 &&
                 ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET));
    curl_free(host);
    curl_url_cleanup(parts);
    return safe;
}

static size_t collect(const char *bytes, size_t size, size_t count, void *context)
{
    struct buf *document = context;
    buf_add(document, bytes, size * count);
    return document->size <= DOCUMENT_SIZE_MAX ? size * count : 0;
}

struct key_set *key_source_fetch(const struct settings *settings, struct error *error)
{
    struct buf document = {0};
    CURL *curl = mem_check(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, settings->auth.jwks_url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "feedd/" FEEDD_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)FETCH_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &document);
    if (!is_https(settings->auth.jwks_url))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (settings->auth.jwks_tls_ca != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->auth.jwks_tls_ca);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }

    long status = 0;
    struct key_set *keys = NULL;
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (document.size > DOCUMENT_SIZE_MAX)
        error_format(error, STATUS_INVALID, "it is over %d bytes", DOCUMENT_SIZE_MAX);
    else if (code != CURLE_OK)
        error_format(error, STATUS_UNAVAILABLE, "%s", curl_easy_strerror(code));
    else if (status != 200)
        error_format(error, STATUS_UNAVAILABLE, "it answers with the status %ld", status);
    else
        keys = key_set_new(document.data, document.size, error);
    if (keys == NULL)
        error_prefix(error, "auth.jwks_url: ");
    curl_easy_cleanup(curl);
    buf_fini(&document);
    return keys;
}
