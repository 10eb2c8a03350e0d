/* The files that are built into the program. */
#include "console/draw.js.h"
#include "console/icon.svg.h"
#include "console/index.html.h"
#include "console/main.js.h"
#include "console/style.css.h"
#include "http/handlers.h"
#include "openapi.json.h"

static const struct {
    const char *type;
    const char *text;
} assets[] = {
    [ASSET_OPENAPI] = {CONTENT_TYPE_JSON, JSON_OPENAPI},
    [ASSET_PAGE] = {"text/html; charset=utf-8", HTML_INDEX},
    [ASSET_STYLE] = {"text/css; charset=utf-8", CSS_STYLE},
    [ASSET_MAIN] = {"text/javascript; charset=utf-8", JS_MAIN},
    [ASSET_DRAW] = {"text/javascript; charset=utf-8", JS_DRAW},
    [ASSET_ICON] = {"image/svg+xml", SVG_ICON},
};

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

bool get_asset(struct request *request, struct error *error)
{
    (void)error;
    exchange_add_header(request->exchange, "content-security-policy", policy);
    exchange_add_header(request->exchange, "x-content-type-options", "nosniff");
    exchange_add_header(request->exchange, "cache-control", "no-cache");
    struct buf body = {0};
    buf_add_string(&body, assets[request->variant].text);
    exchange_send(request->exchange, 200, assets[request->variant].type, &body);
    return true;
}
