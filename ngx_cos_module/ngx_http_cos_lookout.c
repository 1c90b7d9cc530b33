/*
 * The lookout: a script inside the Workshop's page and the shell's, which says
 * why the page does not work if something in front of us is to blame.  Only
 * the browser knows the address that it used, and at a wrong one the policy
 * lets no script be fetched.  See browser/lookout/.
 */

#include "ngx_http_cos.h"

#include "base/embed.h"


EMBED(ngx_http_cos_lookout_js, "build/gen/browser/lookout.js");
EMBED(ngx_http_cos_lookout_hash, "build/gen/browser/lookout.hash");


/* any of our scripts that runs removes the paragraph */

static const char ngx_http_cos_lookout_html[] =
    "<p id=\"unloaded\">This page could not run its scripts. If JavaScript is "
    "on, a proxy in front of the server has probably added a "
    "Content-Security-Policy header, which must be left off these pages. "
    "Whoever runs the server can check with <code>cosctl doctor</code>.</p>\n"
    "<script data-origin=\"%V\" data-base=\"%V\" data-path=\"%V\"%V>%V"
    "</script>\n";


ngx_int_t
ngx_http_cos_make_lookout(ngx_http_cos_ctx_t *ctx, ngx_str_t *html)
{
    ngx_str_t                below, path, script, configured;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    r = ctx->request;
    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    /* ctx->path is not the browser's under "cos_app" */

    below.data = r->uri.data + lcf->mount.len;
    below.len = r->uri.len - lcf->mount.len;

    if (ngx_http_cos_escape(r->pool, &below, &path) != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_str_set(&configured, " data-configured");

    if (lcf->public_url == NULL || lcf->public_url->origin.len == 0) {
        configured.len = 0;
    }

    script.data = (u_char *) ngx_http_cos_lookout_js;
    script.len = EMBEDDED_SIZE(ngx_http_cos_lookout_js);

    return ngx_http_cos_format(r->pool, html, ngx_http_cos_lookout_html,
                               &ctx->origin, &lcf->base, &path, &configured,
                               &script);
}


ngx_str_t
ngx_http_cos_lookout_source(void)
{
    ngx_str_t source;

    source.data = (u_char *) ngx_http_cos_lookout_hash;
    source.len = EMBEDDED_SIZE(ngx_http_cos_lookout_hash);

    return source;
}
