/* A timer drives libcurl while posts are under way, so none of its sockets need be in the loop. */
#include "events/sender.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/mem.h"
#include "events/signature.h"

enum {
    POLL_GAP_MAX_MS = 20
};

struct transfer {
    LIST_ENTRY(transfer) link;
    CURL *curl;
    struct curl_slist *headers;
    done_fn *done;
    void *context;
};

struct sender {
    struct service *service;
    CURLM *multi;
    LIST_HEAD(, transfer) transfers;
    struct lio_timer timer;
    int64_t last_post_us;
};

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

bool sender_takes_url(const char *url)
{
    CURLU *parts = mem_check(curl_url());
    bool valid = curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parts);
    return valid && (has_scheme(url, "https://") || has_scheme(url, "http://"));
}

struct sender *sender_new(struct service *service)
{
    struct sender *sender = mem_new(sizeof *sender);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    sender->service = service;
    sender->multi = mem_check(curl_multi_init());
    return sender;
}

void sender_free(void *sender)
{
    struct sender *own = sender;
    lio_timer_stop(own->service->loop, &own->timer);
    curl_multi_cleanup(own->multi);
    curl_global_cleanup();
    free(own);
}

/* No error quotes the URL, which may hold a password. */
static void end_transfer(struct sender *sender, struct transfer *transfer, CURLcode code)
{
    long status = 0;
    struct error error = {0};
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK)
        error_format(&error, STATUS_UNAVAILABLE, "%s", curl_easy_strerror(code));
    else if (status / 100 != 2)
        error_format(&error, STATUS_UNAVAILABLE, "it answers with the status %ld%s", status,
                     status / 100 == 3 ? ", and redirects are not followed" : "");
    LIST_REMOVE(transfer, link);
    curl_multi_remove_handle(sender->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    transfer->done(transfer->context, error_if_any(&error));
    free(transfer);
}

/* The longer an answer takes, the less a late look at it matters. */
static void drive(void *context)
{
    struct sender *sender = context;
    int count;
    curl_multi_perform(sender->multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(sender->multi, &count)) != NULL;) {
        void *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        end_transfer(sender, transfer, message->data.result);
    }
    if (sender->service->process->stopping && !LIST_EMPTY(&sender->transfers))
        end_transfer(sender, LIST_FIRST(&sender->transfers), CURLE_ABORTED_BY_CALLBACK);

    int64_t waited_ms = (clock_steady_us() - sender->last_post_us) / 1000;
    if (!LIST_EMPTY(&sender->transfers) && !lio_timer_is_running(&sender->timer))
        lio_timer_start(sender->service->loop, &sender->timer,
                        (uint64_t)MIN(1 + waited_ms / 10, POLL_GAP_MAX_MS), drive, sender);
}

static size_t discard(const char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    (void)context;
    return size * count;
}

static struct curl_slist *headers_for(const struct settings *settings, const char *id,
                                      const char *body)
{
    int64_t seconds = clock_wall_ms() / 1000;
    struct buf lines = {0};
    buf_printf(&lines,
               "content-type: application/json\nexpect:\nwebhook-id: %s\n"
               "webhook-timestamp: %" PRId64 "\nwebhook-signature: ",
               id, seconds);
    signature_write(&settings->webhook.secrets, id, seconds, body, &lines);
    struct curl_slist *headers = NULL;
    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n")) != NULL;)
        headers = mem_check(curl_slist_append(headers, line));
    buf_fini(&lines);
    return headers;
}

void sender_post(struct sender *sender, const char *id, const char *body, done_fn *done,
                 void *context)
{
    const struct settings *settings = sender->service->process->settings;
    struct transfer *transfer = mem_new(sizeof *transfer);
    CURL *curl = mem_check(curl_easy_init());
    *transfer = (struct transfer){
        .curl = curl, .headers = headers_for(settings, id, body), .done = done, .context = context};
    curl_easy_setopt(curl, CURLOPT_URL, settings->webhook.url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "feedd/" FEEDD_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)settings->webhook.timeout_ms);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    if (has_scheme(settings->webhook.url, "http://"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*"); /* a proxy could read the events */
    if (settings->webhook.tls_ca != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->webhook.tls_ca);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    LIST_INSERT_HEAD(&sender->transfers, transfer, link);
    curl_multi_add_handle(sender->multi, curl);
    sender->last_post_us = clock_steady_us();
    lio_timer_start(sender->service->loop, &sender->timer, 0, drive, sender);
}
