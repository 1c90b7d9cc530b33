/*
 * Keeps the module's responses as it made them.  A server's "add_header",
 * "expires" and "sub_filter" are meant for other pages.  Ours have complete
 * policies, which a second one breaks and some other headers weaken.
 *
 * The response is noted just before it is sent.  This filter comes after those
 * that can change it, and ahead of gzip, and undoes what they did.
 */

#include "ngx_http_cos.h"


typedef struct {
    ngx_http_headers_out_t out;
    ngx_array_t            headers;  /* of ngx_table_elt_t */
    void                 **contexts; /* every module's */
} ngx_http_cos_keep_ctx_t;


static ngx_uint_t ngx_http_cos_keep_is_reserved(ngx_http_cos_keep_ctx_t *kept,
                                                ngx_str_t               *name);
static ngx_int_t  ngx_http_cos_keep_init(ngx_conf_t *cf);


/* clang-format off */

/* how the names start that are ours even where we do not set them */

static const char  *ngx_http_cos_keep_reserved[] = {

    /* these break pages, or let them do more */
    "Connection-Allowlist", "Content-", "Cross-Origin-", "Document-Policy",
    "Feature-Policy", "Integrity-Policy", "Permissions-Policy", "Refresh",
    "X-Content-Security-Policy", "X-DNS-Prefetch-Control", "X-Frame-Options",

    /* these make a frame send requests */
    "Link", "NEL", "Report-To", "Reporting-Endpoints", "Speculation-Rules",

    /* these give one user's data to others, or keep old scripts in use */
    "Access-Control-", "Cache-Control", "CDN-Cache-Control", "ETag",
    "Expires", "Pragma", "Surrogate-Control",

    NULL
};


/* several of these add up */

static const char  *ngx_http_cos_keep_shared[] = {
    "Set-Cookie", "Vary", "WWW-Authenticate", NULL
};


static ngx_http_module_t  ngx_http_cos_keep_filter_module_ctx = {
    NULL,                                  /* preconfiguration */
    ngx_http_cos_keep_init,                /* postconfiguration */

    NULL,                                  /* create main configuration */
    NULL,                                  /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    NULL,                                  /* create location configuration */
    NULL                                   /* merge location configuration */
};


ngx_module_t  ngx_http_cos_keep_filter_module = {
    NGX_MODULE_V1,
    &ngx_http_cos_keep_filter_module_ctx,  /* module context */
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


static ngx_http_output_header_filter_pt ngx_http_next_header_filter;


ngx_int_t
ngx_http_cos_keep(ngx_http_cos_ctx_t *ctx)
{
    size_t                   size;
    ngx_list_part_t         *part;
    ngx_table_elt_t         *h;
    ngx_http_request_t      *r;
    ngx_http_cos_keep_ctx_t *kept;

    r = ctx->request;

    kept = ngx_palloc(r->pool, sizeof(ngx_http_cos_keep_ctx_t));

    if (kept == NULL
        || ngx_array_init(&kept->headers, r->pool, 12, sizeof(ngx_table_elt_t))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    kept->out = r->headers_out;

    for (part = &r->headers_out.headers.part; part; part = part->next) {
        h = ngx_array_push_n(&kept->headers, part->nelts);
        if (h == NULL) {
            return NGX_ERROR;
        }

        ngx_memcpy(h, part->elts, part->nelts * sizeof(ngx_table_elt_t));
    }

    size = sizeof(void *) * ngx_http_max_module;

    kept->contexts = ngx_palloc(r->pool, size);
    if (kept->contexts == NULL) {
        return NGX_ERROR;
    }

    ngx_memcpy(kept->contexts, r->ctx, size);

    ngx_http_set_ctx(r, kept, ngx_http_cos_keep_filter_module);

    return ngx_http_cos_is_check(r)
               ? ngx_http_cos_answer_check(ctx, &kept->headers)
               : NGX_OK;
}


static ngx_int_t
ngx_http_cos_keep_header_filter(ngx_http_request_t *r)
{
    ngx_uint_t               i, n;
    ngx_list_part_t         *part;
    ngx_table_elt_t         *h, *ours;
    ngx_http_headers_out_t  *out;
    ngx_http_cos_keep_ctx_t *kept;

    kept = ngx_http_get_module_ctx(r, ngx_http_cos_keep_filter_module);

    if (kept == NULL) {
        return ngx_http_next_header_filter(r);
    }

    out = &r->headers_out;
    ours = kept->headers.elts;
    n = 0;

    for (part = &out->headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++, n++) {

            if (n < kept->headers.nelts) {
                h[i].hash = ours[n].hash;
                h[i].value = ours[n].value;

            } else if (h[i].hash
                       && ngx_http_cos_keep_is_reserved(kept, &h[i].key)) {
                h[i].hash = 0;
            }
        }
    }

    out->etag = kept->out.etag;

    if (out->status != NGX_HTTP_NOT_MODIFIED) {
        out->content_type = kept->out.content_type;
        out->content_type_len = kept->out.content_type_len;
        out->content_type_lowcase = NULL;
        out->charset = kept->out.charset;
    }

    /* a filter that has no context lets the body pass */

    ngx_memcpy(r->ctx, kept->contexts, sizeof(void *) * ngx_http_max_module);

    return ngx_http_next_header_filter(r);
}


static ngx_uint_t
ngx_http_cos_keep_is_reserved(ngx_http_cos_keep_ctx_t *kept, ngx_str_t *name)
{
    size_t           len;
    ngx_uint_t       i;
    const char     **start;
    ngx_table_elt_t *ours;

    for (start = ngx_http_cos_keep_reserved; *start; start++) {
        len = ngx_strlen(*start);

        if (name->len >= len
            && ngx_strncasecmp(name->data, (u_char *) *start, len) == 0)
        {
            return 1;
        }
    }

    ours = kept->headers.elts;

    for (i = 0; i < kept->headers.nelts; i++) {
        if (ours[i].hash && ours[i].key.len == name->len
            && ngx_strncasecmp(ours[i].key.data, name->data, name->len) == 0)
        {
            return !ngx_http_cos_is_one_of(name, ngx_http_cos_keep_shared);
        }
    }

    return 0;
}


static ngx_int_t
ngx_http_cos_keep_init(ngx_conf_t *cf)
{
    ngx_http_next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = ngx_http_cos_keep_header_filter;

    return NGX_OK;
}
