/*
 * Under "cos_sandbox" and "cos_frame", removes the headers of a response that
 * are not known to be harmless.  Browsers keep gaining headers that make them
 * connect somewhere or change something for the whole host, so this is a list
 * of what may stay.
 */

#include "ngx_http_cos_sandbox.h"


static ngx_int_t ngx_http_cos_scrub_init(ngx_conf_t *cf);


/* clang-format off */

static const char  *ngx_http_cos_harmless[] = {
    "Accept-Ranges", "Age", "Allow", "Cache-Control", "Content-Disposition",
    "Content-Encoding", "Content-Language", "Content-Length", "Content-Range",
    "Date", "ETag", "Expires", "Last-Modified", "Location", "Pragma",
    "Retry-After", "Sec-WebSocket-Accept", "Sec-WebSocket-Extensions",
    "Sec-WebSocket-Protocol", "Server", "Upgrade", "Vary", "WWW-Authenticate",
    NULL
};


static ngx_http_module_t  ngx_http_cos_scrub_filter_module_ctx = {
    NULL,                                  /* preconfiguration */
    ngx_http_cos_scrub_init,               /* postconfiguration */

    NULL,                                  /* create main configuration */
    NULL,                                  /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    NULL,                                  /* create location configuration */
    NULL                                   /* merge location configuration */
};


ngx_module_t  ngx_http_cos_scrub_filter_module = {
    NGX_MODULE_V1,
    &ngx_http_cos_scrub_filter_module_ctx, /* module context */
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


static ngx_int_t
ngx_http_cos_scrub_header_filter(ngx_http_request_t *r)
{
    if (ngx_http_cos_is_confined(r)) {
        ngx_http_cos_scrub(r);
    }

    return ngx_http_next_header_filter(r);
}


void
ngx_http_cos_scrub(ngx_http_request_t *r)
{
    ngx_uint_t       i;
    ngx_list_part_t *part;
    ngx_table_elt_t *h;

    for (part = &r->headers_out.headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++) {
            if (h[i].hash
                && !ngx_http_cos_is_one_of(&h[i].key, ngx_http_cos_harmless)) {
                h[i].hash = 0;
            }
        }
    }
}


static ngx_int_t
ngx_http_cos_scrub_init(ngx_conf_t *cf)
{
    ngx_http_next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = ngx_http_cos_scrub_header_filter;

    return NGX_OK;
}
