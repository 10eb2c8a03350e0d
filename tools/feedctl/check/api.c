#include "feedctl/check/api.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <openssl/pem.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feedctl/check/feed_option.h"
#include "feedctl/cli/member.h"

enum {
    TIMEOUT_MARGIN_MS = 5000, /* beyond the API's own deadline */
    HTTP_OK = 200,
};

struct api {
    CURL *curl;
};

static size_t on_data(char *data, size_t one, size_t size, void *body)
{
    buf_add(body, data, one * size);
    return one * size;
}

static X509 *read_certificate(const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file != NULL ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    BIO_free(file);
    return certificate;
}

/* A process's own address is seldom a name in its certificate, so it is known by its public key. */
static bool pin_certificate(CURL *curl, const char *path, struct error *error)
{
    X509 *certificate = read_certificate(path);
    if (certificate == NULL)
        return error_set(error, STATUS_INVALID, "api.tls_certificate: cannot read %s as PEM", path);
    uint8_t *key = NULL;
    int size = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key);
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, mem_check(key), (size_t)size);
    OPENSSL_free(key);
    X509_free(certificate);

    char pin[64] = "sha256//";
    sodium_bin2base64(pin + strlen(pin), sizeof pin - strlen(pin), hash, sizeof hash,
                      sodium_base64_VARIANT_ORIGINAL);
    if (curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin) != CURLE_OK)
        return error_set(error, STATUS_INTERNAL, "this libcurl cannot pin a public key");
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    return true;
}

struct api *api_new(const struct settings *settings, struct error *error)
{
    struct api *api = mem_new(sizeof *api);
    CURL *curl = api->curl = mem_check(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings->auth.server_keys.items[0]);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)settings->api.timeout_ms + TIMEOUT_MARGIN_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);

    const char *certificate = settings->api.tls_certificate;
    if (certificate == NULL || pin_certificate(curl, certificate, error))
        return api;
    api_free(api);
    return NULL;
}

void api_free(struct api *api)
{
    curl_easy_cleanup(api->curl);
    free(api);
}

static void add_parameter(CURL *curl, struct buf *url, const char *name, const char *value)
{
    char *escaped = mem_check(curl_easy_escape(curl, value, 0));
    buf_printf(url, "&%s=%s", name, escaped);
    curl_free(escaped);
}

static void set_url(CURL *curl, const struct page_request *request)
{
    struct buf url = {0};
    const struct feed_option *feed = request->feed;
    char *name = mem_check(curl_easy_escape(curl, feed->name, 0));
    if (feed->folder != NULL)
        buf_printf(&url, "%s/%s/%s/posts", request->url, feed->folder, name);
    else
        buf_printf(&url, "%s/feed%s", request->url, feed->kind == FEED_PUBLIC ? "/public" : "");
    curl_free(name);
    buf_printf(&url, "?limit=%" PRId64, request->limit);
    add_parameter(curl, &url, "user", request->user);
    if (request->cursor != NULL)
        add_parameter(curl, &url, "cursor", request->cursor);
    if (request->explain)
        add_parameter(curl, &url, "explain", "true");
    if (request->keeps_repeats && feed->kind == FEED_HOME)
        add_parameter(curl, &url, "repeats", "true");
    if (request->post != 0)
        buf_printf(&url, "&post=%" PRId64, request->post);
    curl_easy_setopt(curl, CURLOPT_URL, url.data);
    buf_fini(&url);
}

json_t *api_read_page(struct api *api, const struct page_request *request, struct error *error)
{
    struct buf body = {0};
    set_url(api->curl, request);
    curl_easy_setopt(api->curl, CURLOPT_WRITEDATA, &body);
    CURLcode code = curl_easy_perform(api->curl);
    long status = 0;
    curl_easy_getinfo(api->curl, CURLINFO_RESPONSE_CODE, &status);
    json_t *page = json_loadb(body.data, body.size, 0, NULL);
    buf_fini(&body);
    if (code == CURLE_OK && status == HTTP_OK && json_is_array(json_object_get(page, "posts")))
        return page;

    if (code != CURLE_OK)
        error_format(error, STATUS_UNAVAILABLE, "%s: %s", request->url, curl_easy_strerror(code));
    else
        error_format(error, STATUS_UNAVAILABLE, "%s gave no page for %s, but %ld: %s", request->url,
                     request->user, status, member_text(page, "detail"));
    json_decref(page);
    return NULL;
}
