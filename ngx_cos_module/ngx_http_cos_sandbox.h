/*
 * "cos_sandbox" and "cos_frame".  A response meets two filters:
 *
 *   - the scrub filter, ahead of "add_header", which sees only what the
 *     content handler or the origin wrote;
 *   - the sandbox filter, after SSI, "sub_filter" and all else that can change
 *     a page, and ahead of gzip.  There a subrequest's output has become part
 *     of the main request's.
 *
 * "config" gives them those places.
 */

#ifndef NGX_HTTP_COS_SANDBOX_H_INCLUDED_
#define NGX_HTTP_COS_SANDBOX_H_INCLUDED_


#include "ngx_http_cos.h"


#define NGX_HTTP_COS_SANDBOX_ON 0x01
#define NGX_HTTP_COS_FRAME_ON   0x02

/* for the response's policy and for the frame alike */
#define NGX_HTTP_COS_SANDBOX_FLAGS "allow-scripts allow-forms"


typedef struct ngx_http_cos_srcdoc_s ngx_http_cos_srcdoc_t;


/* ngx_http_cos_sandbox.c: which of the two directives hold for the response */

ngx_uint_t ngx_http_cos_sandbox_mode(ngx_http_request_t *r);


/* ngx_http_cos_sandbox_request.c */

/* Whether the path has a ".." that a browser does not see as one. */

ngx_uint_t ngx_http_cos_hides_dots(ngx_http_request_t *r);

/* Makes the request ask for a whole page, in a form that we can read. */

ngx_int_t ngx_http_cos_ask_for_page(ngx_http_request_t *r);

/* The URL of the page's folder as a policy's source; or an empty string. */

ngx_int_t ngx_http_cos_page_folder(ngx_http_request_t *r, ngx_str_t *folder);


/* ngx_http_cos_sandbox_headers.c */

/* Gives the wrapper for the body, or NULL.  NGX_DECLINED if none can be. */

ngx_int_t ngx_http_cos_sandbox_headers(ngx_http_request_t *r, ngx_uint_t mode,
                                       ngx_http_cos_srcdoc_t **srcdoc);


/* ngx_http_cos_srcdoc.c */

/* "charset" is the one that the headers declare.  "as_text" shows markup. */

ngx_http_cos_srcdoc_t *ngx_http_cos_srcdoc_create(ngx_http_request_t *r,
                                                  ngx_str_t          *charset,
                                                  ngx_uint_t          gzipped,
                                                  ngx_uint_t          as_text);

ngx_int_t ngx_http_cos_srcdoc_send(ngx_http_cos_srcdoc_t *sd, ngx_chain_t *in,
                                   ngx_http_output_body_filter_pt next);

/* The name that follows "charset=" in the text, if it is a plain one. */

ngx_str_t ngx_http_cos_find_charset(u_char *p, u_char *last);


#endif /* NGX_HTTP_COS_SANDBOX_H_INCLUDED_ */
