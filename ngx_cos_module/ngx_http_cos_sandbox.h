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
 *
 * A page is sent as text inside a page of ours, the carrier, whose script
 * (browser/page/) draws it once the guard is in place.  Its relative addresses
 * lead below a marker, FOLDER/_cos-TICKET/, which we take out again.
 */

#ifndef NGX_HTTP_COS_SANDBOX_H_INCLUDED_
#define NGX_HTTP_COS_SANDBOX_H_INCLUDED_


#include "ngx_http_cos.h"


#define NGX_HTTP_COS_SANDBOX_ON 0x01
#define NGX_HTTP_COS_FRAME_ON   0x02

#define NGX_HTTP_COS_MARKER     "_cos-"
#define NGX_HTTP_COS_TICKET_LEN 32


typedef enum {
    NGX_HTTP_COS_VIA_ADDRESS = 0,
    NGX_HTTP_COS_VIA_LINK, /* the wrapper follows a page's link */
    NGX_HTTP_COS_VIA_SAVE, /* the same, for a download */
    NGX_HTTP_COS_VIA_OUT, /* the user has agreed to a link that leads outside */
    NGX_HTTP_COS_VIA_FRAME, /* a navigation below a marker */
    NGX_HTTP_COS_VIA_FILE,  /* any other request there */
    NGX_HTTP_COS_VIA_BAD    /* one that no honest page makes */
} ngx_http_cos_via_e;


/* What is known of a main request.  It outlasts internal redirects. */

typedef struct {
    ngx_uint_t         mode; /* what held in the last location */
    ngx_http_cos_via_e via;
    ngx_uint_t         refused; /* it may not go where it leads */

    ngx_str_t folder; /* of "cos_folder", or that which the marker was in */
    ngx_str_t prefix; /* of the location with "cos_frame" */
    ngx_str_t ticket; /* in the marker */

    void *outer; /* the confined prefix that the client's own path is under */

    /* the client, before a location's "real_ip_header" can change it */
    struct sockaddr *sockaddr;
    ngx_str_t        addr_text;
} ngx_http_cos_visit_t;


typedef struct {
    ngx_str_t  page;       /* ours, up to where the text begins */
    ngx_str_t  attributes; /* for its <html> */
    ngx_str_t  charset;    /* that the headers declare */
    ngx_uint_t gzipped;
    ngx_uint_t empty; /* the response's body is left out */
} ngx_http_cos_cargo_t;


typedef struct ngx_http_cos_carrier_s ngx_http_cos_carrier_t;


/* ngx_http_cos_sandbox.c: whether the response is ours to confine */

ngx_uint_t ngx_http_cos_is_confined(ngx_http_request_t *r);


/* ngx_http_cos_scrub.c: leaves only the harmless headers of the response */

void ngx_http_cos_scrub(ngx_http_request_t *r);


/* ngx_http_cos_sandbox_request.c */

/* Unlike r->uri these are as the client sent it, with its dots and slashes. */

ngx_str_t ngx_http_cos_raw_path(ngx_http_request_t *r);
ngx_int_t ngx_http_cos_decoded_path(ngx_http_request_t *r, ngx_str_t *path);

/* Whether a decoded path has a segment that some server takes for "..". */

ngx_uint_t ngx_http_cos_has_dots(ngx_str_t *path);

/* Whether the path has a ".." that a browser does not see as one. */

ngx_uint_t ngx_http_cos_hides_dots(ngx_http_request_t *r);

ngx_uint_t ngx_http_cos_is_navigation(ngx_http_request_t *r);

/* Makes the request ask for a whole page, in a form that we can read. */

ngx_int_t ngx_http_cos_ask_for_page(ngx_http_request_t *r);


/* ngx_http_cos_sandbox_marker.c: takes out what our scripts put in a URL */

ngx_int_t ngx_http_cos_unmark(ngx_http_request_t   *r,
                              ngx_http_cos_visit_t *visit);


/* ngx_http_cos_sandbox_ticket.c.  A folder is a decoded path. */

ngx_shm_zone_t *ngx_http_cos_add_ticket_zone(ngx_conf_t *cf);

/* Sets visit->ticket, for visit->folder, if the request has credentials. */

ngx_int_t ngx_http_cos_issue_ticket(ngx_http_request_t *r, ngx_shm_zone_t *zone,
                                    ngx_http_cos_visit_t *visit);

/* Gives the request those credentials, or is NGX_DECLINED. */

ngx_int_t ngx_http_cos_redeem_ticket(ngx_http_request_t   *r,
                                     ngx_shm_zone_t       *zone,
                                     ngx_http_cos_visit_t *visit);


/* ngx_http_cos_sandbox_policy.c */

typedef enum {
    NGX_HTTP_COS_POLICY_INERT = 0, /* what "cos_frame" does not wrap */
    NGX_HTTP_COS_POLICY_PAGE,      /* under "cos_sandbox" */
    NGX_HTTP_COS_POLICY_WRAPPER,
    NGX_HTTP_COS_POLICY_EXIT, /* a wrapper with no page, only a link */
    NGX_HTTP_COS_POLICY_MOVED /* where a wrapper's frame can go */
} ngx_http_cos_page_policy_e;

/* Makes visit->folder the one that the page has; it is empty if none is. */

ngx_int_t ngx_http_cos_settle_folder(ngx_http_request_t   *r,
                                     ngx_http_cos_visit_t *visit);

/* Percent-encodes all but its slashes. */

ngx_int_t ngx_http_cos_encode_path(ngx_pool_t *pool, ngx_str_t *path,
                                   ngx_str_t *encoded);

ngx_int_t ngx_http_cos_confine(ngx_http_request_t        *r,
                               ngx_http_cos_visit_t      *visit,
                               ngx_http_cos_page_policy_e policy);

/* Removes them.  Returns how many there were, and the last one's value. */

ngx_uint_t ngx_http_cos_take_headers(ngx_http_request_t *r, const char **names,
                                     ngx_str_t *value);


/* ngx_http_cos_sandbox_headers.c */

/* Gives the carrier for the body, or NULL.  NGX_DECLINED if none can be. */

ngx_int_t ngx_http_cos_sandbox_headers(ngx_http_request_t      *r,
                                       ngx_http_cos_visit_t    *visit,
                                       ngx_shm_zone_t          *tickets,
                                       ngx_http_cos_carrier_t **carrier);


/* ngx_http_cos_carrier.c */

ngx_http_cos_carrier_t *ngx_http_cos_carrier_create(
    ngx_http_request_t *r, ngx_http_cos_cargo_t *cargo);

ngx_int_t ngx_http_cos_carrier_send(ngx_http_cos_carrier_t *cr, ngx_chain_t *in,
                                    ngx_http_output_body_filter_pt next);

/* The name that follows "charset=" in the text, if it is a plain one. */

ngx_str_t ngx_http_cos_find_charset(u_char *p, u_char *last);

/* The same, for a text that begins with the name. */

ngx_str_t ngx_http_cos_charset_name(u_char *p, u_char *last);


extern ngx_module_t ngx_http_cos_sandbox_filter_module;


#endif /* NGX_HTTP_COS_SANDBOX_H_INCLUDED_ */
