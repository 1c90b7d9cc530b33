/* The browser's files, which are part of the module and need no cosd. */

#include "ngx_http_cos.h"

#include <ngx_md5.h>

#include "base/embed.h"


typedef struct {
    const char         *path;
    const char         *type;
    const char         *start;
    const char         *end;
    ngx_http_cos_page_e page;
    u_char              etag[sizeof("\"\"") + 32]; /* made on first use */
} ngx_http_cos_asset_t;


static ngx_str_t ngx_http_cos_asset_digest(ngx_http_cos_asset_t *asset);
static ngx_http_cos_asset_t *ngx_http_cos_find_asset(ngx_str_t *path);


/* the assembler looks for these in the include path that "config" gives */

EMBED(ngx_http_cos_frame_html, "build/gen/browser/frame.html");
EMBED(ngx_http_cos_strict_html, "build/gen/browser/strict/frame.html");
EMBED(ngx_http_cos_export_html, "build/gen/browser/export.html");
EMBED(ngx_http_cos_shell_js, "build/gen/browser/shell.js");
EMBED(ngx_http_cos_shell_css, "build/gen/browser/shell.css");


static ngx_http_cos_asset_t ngx_http_cos_assets[] = {

    { "/frame", "text/html", ngx_http_cos_frame_html,
      ngx_http_cos_frame_html_end, NGX_HTTP_COS_FRAME, "" },

    { "/frame/strict", "text/html", ngx_http_cos_strict_html,
      ngx_http_cos_strict_html_end, NGX_HTTP_COS_STRICT_FRAME, "" },

    { "/frame/export", "text/html", ngx_http_cos_export_html,
      ngx_http_cos_export_html_end, NGX_HTTP_COS_EXPORT_FRAME, "" },

    { "/assets/shell.js", "text/javascript", ngx_http_cos_shell_js,
      ngx_http_cos_shell_js_end, NGX_HTTP_COS_DATA, "" },

    { "/assets/shell.css", "text/css", ngx_http_cos_shell_css,
      ngx_http_cos_shell_css_end, NGX_HTTP_COS_DATA, "" },

    { NULL, NULL, NULL, NULL, 0, "" }
};


ngx_int_t
ngx_http_cos_send_asset(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t             text, digest;
    ngx_uint_t            lasting;
    ngx_http_request_t   *r;
    ngx_http_cos_asset_t *asset;

    r = ctx->request;

    asset = ngx_http_cos_find_asset(&ctx->path);
    if (asset == NULL) {
        return NGX_DECLINED;
    }

    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))) {

        if (!ngx_http_cos_add_header(r, "Allow", "GET, HEAD")) {
            return NGX_ERROR;
        }

        return ngx_http_cos_refuse(ctx, NGX_HTTP_NOT_ALLOWED,
                                   "This file can only be read.");
    }

    text.data = (u_char *) asset->start;
    text.len = asset->end - asset->start;

    digest = ngx_http_cos_asset_digest(asset);

    /* a frame's policy follows the configuration, which its digest does not */

    lasting = asset->page == NGX_HTTP_COS_DATA && r->args.len == digest.len
              && ngx_memcmp(r->args.data, digest.data, digest.len) == 0;

    r->headers_out.status = NGX_HTTP_OK;
    r->headers_out.etag =
        ngx_http_cos_add_header(r, "ETag", (char *) asset->etag);

    if (r->headers_out.etag == NULL
        || !ngx_http_cos_add_header(
            r, "Cache-Control",
            lasting ? "private, max-age=31536000, immutable" : "no-cache"))
    {
        return NGX_ERROR;
    }

    return ngx_http_cos_send_text(ctx, asset->page, asset->type, &text);
}


ngx_str_t
ngx_http_cos_asset_version(const char *path)
{
    ngx_str_t name = { ngx_strlen(path), (u_char *) path };

    return ngx_http_cos_asset_digest(ngx_http_cos_find_asset(&name));
}


static ngx_str_t
ngx_http_cos_asset_digest(ngx_http_cos_asset_t *asset)
{
    u_char    bytes[16];
    ngx_md5_t md5;
    ngx_str_t digest = { 2 * sizeof(bytes), asset->etag + 1 };

    if (asset->etag[0] == '\0') {
        ngx_md5_init(&md5);
        ngx_md5_update(&md5, asset->start, asset->end - asset->start);
        ngx_md5_final(bytes, &md5);

        asset->etag[0] = '"';
        *ngx_hex_dump(digest.data, bytes, sizeof(bytes)) = '"';
    }

    return digest;
}


static ngx_http_cos_asset_t *
ngx_http_cos_find_asset(ngx_str_t *path)
{
    ngx_http_cos_asset_t *asset;

    for (asset = ngx_http_cos_assets; asset->path; asset++) {
        if (ngx_strlen(asset->path) == path->len
            && ngx_memcmp(asset->path, path->data, path->len) == 0)
        {
            return asset;
        }
    }

    return NULL;
}
