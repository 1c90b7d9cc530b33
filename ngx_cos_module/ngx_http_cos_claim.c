/*
 * nginx prefers a regular expression to a prefix, so a location such as
 * "~ \.js$" takes requests from under a mount point.  We claim our files back.
 *
 * That location still has its say on who may pass: its "return" and its access
 * checks run first.  In place of serving its content, the request then goes
 * through the phases of the mount's location, as it would after a "rewrite".
 */

#include "ngx_http_cos.h"
#include "ngx_http_cos_prefix.h"


typedef struct {
    ngx_http_core_loc_conf_t *location; /* the one that is to serve it */
    ngx_str_t                 uri;      /* before any "rewrite ... break" */
} ngx_http_cos_claim_t;


static ngx_uint_t ngx_http_cos_claim_is_ours(ngx_str_t *uri, size_t mount);
static ngx_int_t  ngx_http_cos_claim_init(ngx_conf_t *cf);


/* clang-format off */

/*
 * These are all our paths that have a dot, but for exports.  An expression
 * that matches another is taken to mean it.
 */

static const char  *ngx_http_cos_claim_files[] = {
    "/assets/shell.css", "/assets/shell.js", "/assets/workshop.css",
    "/assets/workshop.js", "/assets/workshop-editor.js",
    "/assets/workshop-gadget.js", "/assets/workshop-markdown.js",
    "/.well-known/oauth-authorization-server",
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-protected-resource/mcp", NULL
};


/* at a site's root these may be another provider's, and no client needs ours */

static const char  *ngx_http_cos_claim_below_root[] = {
    "/.well-known/jwks.json", "/.well-known/openid-configuration", NULL
};


static ngx_http_module_t  ngx_http_cos_claim_module_ctx = {
    NULL,                                  /* preconfiguration */
    ngx_http_cos_claim_init,               /* postconfiguration */

    NULL,                                  /* create main configuration */
    NULL,                                  /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    NULL,                                  /* create location configuration */
    NULL                                   /* merge location configuration */
};


ngx_module_t  ngx_http_cos_claim_module = {
    NGX_MODULE_V1,
    &ngx_http_cos_claim_module_ctx,        /* module context */
    NULL,                                  /* module directives */
    NGX_HTTP_MODULE,                       /* module type */
    NULL,                                  /* init master */
    NULL,                                  /* init module */
    NULL,                                  /* init process */
    NULL,                                  /* init thread */
    NULL,                                  /* exit thread */
    NULL,                                  /* exit process */
    NULL,                                  /* exit master */
    NGX_MODULE_V1_PADDING
};

/* clang-format on */


static ngx_int_t
ngx_http_cos_claim_rewrite_handler(ngx_http_request_t *r)
{
#if (NGX_PCRE)
    ngx_http_cos_claim_t     *claim;
    ngx_http_cos_loc_conf_t  *lcf;
    ngx_http_core_loc_conf_t *clcf;

    /* a "rewrite" may have led away from what was to be claimed */

    ngx_http_set_ctx(r, NULL, ngx_http_cos_claim_module);

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (clcf->regex == NULL || lcf->links || r != r->main) {
        return NGX_DECLINED;
    }

    clcf = ngx_http_cos_find_prefix(r, &r->uri);

    if (clcf == NULL || (clcf->internal && !r->internal)) {
        return NGX_DECLINED;
    }

    lcf = clcf->loc_conf[ngx_http_cos_module.ctx_index];

    if (lcf->links == NULL
        || !ngx_http_cos_claim_is_ours(&r->uri, lcf->mount.len)) {
        return NGX_DECLINED;
    }

    claim = ngx_palloc(r->pool, sizeof(ngx_http_cos_claim_t));
    if (claim == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    claim->location = clcf;
    claim->uri = r->uri;

    ngx_http_set_ctx(r, claim, ngx_http_cos_claim_module);
#endif

    return NGX_DECLINED;
}


static ngx_uint_t
ngx_http_cos_claim_is_ours(ngx_str_t *uri, size_t mount)
{
    u_char   *p, *last;
    ngx_str_t path;

    path.data = uri->data + mount;
    path.len = uri->len - mount;

    if (path.len > 3 && ngx_strncmp(path.data, "/g/", 3) == 0) {
        last = path.data + path.len;
        p = ngx_strlchr(path.data + 3, last, '/');

        return p && last - p > 8 && ngx_strncmp(p, "/export/", 8) == 0;
    }

    return ngx_http_cos_is_one_of(&path, ngx_http_cos_claim_files)
           || (mount
               && ngx_http_cos_is_one_of(&path, ngx_http_cos_claim_below_root));
}


static ngx_int_t
ngx_http_cos_claim_precontent_handler(ngx_http_request_t *r)
{
    ngx_http_cos_claim_t      *claim;
    ngx_http_core_main_conf_t *cmcf;

    claim = ngx_http_get_module_ctx(r, ngx_http_cos_claim_module);

    if (claim == NULL) {
        return NGX_DECLINED;
    }

    ngx_log_debug1(NGX_LOG_DEBUG_HTTP, r->connection->log, 0,
                   "cos claims the request for \"%V\"", &claim->location->name);

    r->uri = claim->uri;
    r->loc_conf = claim->location->loc_conf;

    /* or "auth_request" would take the last answer for this one's too */

    ngx_memzero(r->ctx, sizeof(void *) * ngx_http_max_module);

    ngx_http_update_location_config(r);

    /* the phase's checker steps on by one */

    cmcf = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    r->phase_handler =
        (ngx_int_t) cmcf->phase_engine.location_rewrite_index - 1;

    return NGX_DECLINED;
}


/*
 * A phase's handlers run last to first, so ours come before "rewrite" and
 * "try_files".
 */

static ngx_int_t
ngx_http_cos_claim_init(ngx_conf_t *cf)
{
    ngx_http_handler_pt       *rewrite, *precontent;
    ngx_http_core_main_conf_t *cmcf;

    cmcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    rewrite = ngx_array_push(&cmcf->phases[NGX_HTTP_REWRITE_PHASE].handlers);
    precontent =
        ngx_array_push(&cmcf->phases[NGX_HTTP_PRECONTENT_PHASE].handlers);

    if (rewrite == NULL || precontent == NULL) {
        return NGX_ERROR;
    }

    *rewrite = ngx_http_cos_claim_rewrite_handler;
    *precontent = ngx_http_cos_claim_precontent_handler;

    return NGX_OK;
}
