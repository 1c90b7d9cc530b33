/* What the module's HTTP files share, by the file that defines it. */

#ifndef NGX_HTTP_COS_H_INCLUDED_
#define NGX_HTTP_COS_H_INCLUDED_


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_cos_link.h"


typedef enum {
    NGX_HTTP_COS_UI_SEALED = 0,
    NGX_HTTP_COS_UI_STRICT
} ngx_http_cos_ui_e;


typedef struct {
    ngx_str_t  origin;   /* as a browser writes it; empty for "off" */
    ngx_uint_t fits_csp; /* a policy can name its host */
    ngx_str_t  path;     /* with no trailing slash; NULL if there is none */
} ngx_http_cos_url_t;


typedef struct {
    ngx_array_t *links; /* of ngx_cos_link_t *, in order of choice */
    ngx_str_t    mount; /* the mount point, with no trailing slash */
    ngx_str_t    base;  /* the same as users see it, for pages and cookies */
    ngx_uint_t   ui;    /* an ngx_http_cos_ui_e */

    ngx_http_cos_url_t *public_url;
    ngx_array_t        *origins; /* of ngx_str_t, allowed besides ours */

    ngx_http_complex_value_t *identity;
    ngx_http_complex_value_t *groups;
    ngx_http_complex_value_t *jwt;
    ngx_http_complex_value_t *identity_expires;

    ngx_str_t  ancestors; /* as a policy lists them; empty for "none" */
    ngx_str_t  app;       /* a blueprint's id, or empty */
    ngx_uint_t app_is_mount;

    ngx_msec_t read_timeout;
    ngx_msec_t ping_interval;
    size_t     max_message_size;
} ngx_http_cos_loc_conf_t;


typedef enum {
    NGX_HTTP_COS_DATA = 0,
    NGX_HTTP_COS_ERROR,
    NGX_HTTP_COS_SHELL,
    NGX_HTTP_COS_STRICT_SHELL,
    NGX_HTTP_COS_STRICT_FRAME,
    NGX_HTTP_COS_FRAME,
    NGX_HTTP_COS_EXPORT_FRAME,
    NGX_HTTP_COS_WORKSHOP
} ngx_http_cos_page_e;


typedef struct {
    ngx_uint_t          status;
    ngx_http_cos_page_e page;
    ngx_str_t           fields; /* as they came, for the headers */
    ngx_str_t           user;
    ngx_str_t           gadget;
    ngx_str_t           title;
    ngx_str_t           message;
    ngx_str_t           link;
    ngx_str_t           link_text;
    ngx_flag_t          refused; /* a shell goes out as a 403 */
    off_t               max_message;
    off_t               content_length; /* or -1 */
} ngx_http_cos_reply_t;


typedef struct ngx_http_cos_websocket_s ngx_http_cos_websocket_t;


typedef struct {
    ngx_http_request_t *request;

    ngx_str_t  path;          /* below the mount point */
    ngx_str_t  origin;        /* ours, as the client addressed it */
    ngx_str_t *websocket_key; /* of a valid handshake */
    ngx_str_t *app;           /* the blueprint, if its gadget is asked for */

    ngx_cos_channel_t channel;
    ngx_uint_t        next_link;
    ngx_cos_buffer_t  fields;      /* for OPEN, until there is a reply */
    ngx_chain_t      *body;        /* what is unsent of the request's */
    off_t             body_offset; /* in its first buffer */

    /* posted when the channel has news, and the deadline for them */
    ngx_event_t event;

    ngx_http_cos_reply_t reply;
    ngx_cos_buffer_t     pending; /* of the response's body */
    ngx_buf_t           *sending; /* what the filters are working on */
    ngx_str_t            tail;    /* ours, to follow cosd's body */
    off_t                received;
    ngx_uint_t           close_code; /* once the channel has ended */

    ngx_http_cos_websocket_t *websocket;

    unsigned opened:1;
    unsigned bad_reply:1;
    unsigned origin_fits_csp:1;
} ngx_http_cos_ctx_t;


/*
 * Unless said otherwise, a function that answers the request returns what
 * ngx_http_finalize_request() is to be called with.
 */


/* ngx_http_cos_request.c: the content handler */

ngx_int_t ngx_http_cos_handler(ngx_http_request_t *r);


/* ngx_http_cos_keep.c: to be called once a response's header is complete */

ngx_int_t ngx_http_cos_keep(ngx_http_cos_ctx_t *ctx);


/* ngx_http_cos_check.c */

ngx_uint_t ngx_http_cos_is_check(ngx_http_request_t *r);

/* "headers" is a copy of the response's, to which this adds. */

ngx_int_t ngx_http_cos_answer_check(ngx_http_cos_ctx_t *ctx,
                                    ngx_array_t        *headers);


/* ngx_http_cos_lookout.c */

ngx_int_t ngx_http_cos_make_lookout(ngx_http_cos_ctx_t *ctx, ngx_str_t *html);

/* How a policy names its script. */

ngx_str_t ngx_http_cos_lookout_source(void);


/* ngx_http_cos_origin.c: NGX_DECLINED if the request fails the check */

ngx_int_t ngx_http_cos_set_origin(ngx_http_cos_ctx_t *ctx);
ngx_int_t ngx_http_cos_check_origin(ngx_http_cos_ctx_t *ctx);

/* Sets all of "url" but its path. */

ngx_int_t ngx_http_cos_make_origin(ngx_pool_t *pool, ngx_uint_t tls,
                                   ngx_str_t          *authority,
                                   ngx_http_cos_url_t *url);

/* For a request that passed the check.  NGX_DECLINED if it is no preflight. */

ngx_int_t ngx_http_cos_answer_preflight(ngx_http_cos_ctx_t *ctx);


/* ngx_http_cos_front.c */

char *ngx_http_cos_public_url(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_cos_allow_origin(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_http_cos_identity_expires(ngx_conf_t *cf, ngx_command_t *cmd,
                                    void *conf);
char *ngx_http_cos_believed_value(ngx_conf_t *cf, ngx_command_t *cmd,
                                  void *conf);
char *ngx_http_cos_value_or_off(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* Merges those, the mount point, and the sources of identity. */

char *ngx_http_cos_merge_front(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *prev,
                               ngx_http_cos_loc_conf_t *conf);

/* Whether it can go as it is into URLs, policies, pages and cookies. */

ngx_uint_t ngx_http_cos_is_plain_path(ngx_str_t *path);

/* Adds the fields of OPEN for "cos_jwt" and "cos_identity_expires". */

ngx_int_t ngx_http_cos_describe_sign_in(ngx_http_cos_ctx_t *ctx);


/* ngx_http_cos_exchange.c: passes a request whose body is read to cosd */

void ngx_http_cos_exchange(ngx_http_request_t *r);


/* ngx_http_cos_reply.c */

/* Copies the fields.  NGX_DECLINED, with a logged reason, if they are wrong. */

ngx_int_t ngx_http_cos_parse_reply(ngx_http_cos_ctx_t *ctx, ngx_str_t *fields);

ngx_int_t ngx_http_cos_add_reply_headers(ngx_http_cos_ctx_t *ctx);


/*
 * ngx_http_cos_response.c: sends what it can of the reply and its body.
 * NGX_DONE means that there is more to come.
 */

ngx_int_t ngx_http_cos_respond(ngx_http_cos_ctx_t *ctx);


/* ngx_http_cos_headers.c */

/* Returns how many request headers have the name, and the first one's value. */

ngx_uint_t ngx_http_cos_find_header(ngx_http_request_t *r, const char *name,
                                    ngx_str_t **value);

/* Whether any of them lists the token. */

ngx_uint_t ngx_http_cos_header_has(ngx_http_request_t *r, const char *name,
                                   const char *token);

/* Whether the list, which ends with NULL, has the text in any letter case. */

ngx_uint_t ngx_http_cos_is_one_of(ngx_str_t *text, const char **list);

/* Neither copies its arguments. */

ngx_table_elt_t *ngx_http_cos_push_header(ngx_http_request_t *r,
                                          ngx_str_t *name, ngx_str_t *value);
ngx_table_elt_t *ngx_http_cos_add_header(ngx_http_request_t *r,
                                         const char *name, const char *value);


/* ngx_http_cos_policy.c: adds the headers that confine this kind of page */

ngx_int_t ngx_http_cos_add_policy(ngx_http_cos_ctx_t *ctx,
                                  ngx_http_cos_page_e page);

extern const char ngx_http_cos_permissions[];


/* ngx_http_cos_ancestors.c */

char *ngx_http_cos_frame_ancestors(ngx_conf_t *cf, ngx_command_t *cmd,
                                   void *conf);

/* Adds them to a policy whose last directive is "frame-ancestors". */

ngx_int_t ngx_http_cos_allow_ancestors(ngx_http_request_t *r, ngx_str_t *csp);


/* ngx_http_cos_app.c */

char *ngx_http_cos_app(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* Must come before the rest of the merge. */

char *ngx_http_cos_merge_app(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *prev,
                             ngx_http_cos_loc_conf_t *conf);

/* If the request is for the app, sets ctx->app and replaces ctx->path. */

void ngx_http_cos_route_app(ngx_http_cos_ctx_t *ctx);


/* ngx_http_cos_page.c */

/* The names of the sandbox levels, indexed by ngx_http_cos_ui_e. */

extern ngx_conf_enum_t ngx_http_cos_ui_levels[];

ngx_int_t ngx_http_cos_send_shell(ngx_http_cos_ctx_t *ctx);
ngx_int_t ngx_http_cos_send_error(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                                  ngx_str_t *message);
ngx_int_t ngx_http_cos_refuse(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                              const char *message);

/* Sends a whole response of UTF-8 text, with the status already set. */

ngx_int_t ngx_http_cos_send_text(ngx_http_cos_ctx_t *ctx,
                                 ngx_http_cos_page_e page, const char *type,
                                 ngx_str_t *text);

/* Makes a string in the pool.  The template knows only "%V". */

ngx_int_t ngx_http_cos_format(ngx_pool_t *pool, ngx_str_t *result,
                              const char *template, ...);

/* For text, and for attributes in double quotes. */

ngx_int_t ngx_http_cos_escape(ngx_pool_t *pool, ngx_str_t *src, ngx_str_t *dst);


/* ngx_http_cos_asset.c: NGX_DECLINED if the path is not an embedded file's */

ngx_int_t ngx_http_cos_send_asset(ngx_http_cos_ctx_t *ctx);

/* the query with which a browser may keep that script or style for good */

ngx_str_t ngx_http_cos_asset_version(const char *path);


/* ngx_http_cos_variables.c */

ngx_int_t ngx_http_cos_add_variables(ngx_conf_t *cf);


/* ngx_http_cos_handshake.c */

/* NGX_DECLINED lets the request go on, with websocket_key set if it is one. */

ngx_int_t ngx_http_cos_check_handshake(ngx_http_cos_ctx_t *ctx);

ngx_int_t ngx_http_cos_accept_handshake(ngx_http_cos_ctx_t *ctx);


extern ngx_module_t ngx_http_cos_module;


#endif /* NGX_HTTP_COS_H_INCLUDED_ */
