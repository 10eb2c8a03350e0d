/* The files that are built into the program. */
#include "base/mem.h"
#include "base/part.h"
#include "console/draw.js.h"
#include "console/icon.svg.h"
#include "console/index.html.h"
#include "console/main.js.h"
#include "console/reference.html.h"
#include "console/reference.js.h"
#include "console/session.js.h"
#include "console/style.css.h"
#include "http/handlers.h"

static const struct {
    const char *type;
    const char *text;
} assets[] = {
    [ASSET_PAGE] = {CONTENT_TYPE_HTML, HTML_INDEX},
    [ASSET_STYLE] = {"text/css; charset=utf-8", CSS_STYLE},
    [ASSET_MAIN] = {CONTENT_TYPE_SCRIPT, JS_MAIN},
    [ASSET_DRAW] = {CONTENT_TYPE_SCRIPT, JS_DRAW},
    [ASSET_SESSION] = {CONTENT_TYPE_SCRIPT, JS_SESSION},
    [ASSET_REFERENCE] = {CONTENT_TYPE_HTML, HTML_REFERENCE},
    [ASSET_REFERENCE_SCRIPT] = {CONTENT_TYPE_SCRIPT, JS_REFERENCE},
    [ASSET_ICON] = {"image/svg+xml", SVG_ICON},
};

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

void send_asset(struct exchange *exchange, const char *type, const char *text)
{
    struct buf body = {0};
    buf_add_string(&body, text);
    exchange_add_header(exchange, "content-security-policy", policy);
    exchange_add_header(exchange, "x-content-type-options", "nosniff");
    exchange_add_header(exchange, "cache-control", "no-cache");
    exchange_send(exchange, 200, type, &body);
}

bool get_asset(struct request *request, struct error *error)
{
    (void)error;
    send_asset(request->exchange, assets[request->variant].type, assets[request->variant].text);
    return true;
}

static char *openapi;

void assets_init(const struct settings *settings)
{
    json_t *document = json_object();
    PARTS_FOREACH (part) {
        if (part->openapi == NULL || !part_is_on(part, settings))
            continue;
        json_t *own = mem_check(json_loads(part->openapi, 0, NULL));
        json_object_update_recursive(document, own);
        json_decref(own);
    }
    openapi = mem_check(json_dumps(document, JSON_INDENT(1)));
    json_decref(document);
}

bool get_openapi(struct request *request, struct error *error)
{
    (void)error;
    send_asset(request->exchange, CONTENT_TYPE_JSON, openapi);
    return true;
}
