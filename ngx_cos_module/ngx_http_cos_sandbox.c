/* "cos_sandbox" and "cos_frame": the directives, and where they hold. */

#include "ngx_http_cos_prefix.h"
#include "ngx_http_cos_sandbox.h"


typedef struct {
    ngx_shm_zone_t *tickets; /* NULL unless some location is confined */
} ngx_http_cos_sandbox_srv_conf_t;


typedef struct {
    ngx_flag_t sandbox;
    ngx_flag_t frame;

    ngx_http_complex_value_t *folder;
    ngx_str_t prefix; /* of the location that "cos_frame" is from */

    ngx_uint_t on;
    ngx_uint_t off; /* written in this very location */
} ngx_http_cos_sandbox_loc_conf_t;


static ngx_uint_t ngx_http_cos_sandbox_mode(
    ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
    ngx_http_cos_sandbox_loc_conf_t **outer);
static ngx_uint_t ngx_http_cos_prefix_mode(
    ngx_http_request_t *r, ngx_uint_t off,
    ngx_http_cos_sandbox_loc_conf_t **outer);
static ngx_int_t ngx_http_cos_sandbox_path_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_sandbox_location_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_sandbox_content_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_get_visit(ngx_http_request_t    *r,
                                        ngx_http_cos_visit_t **visit);
static void      ngx_http_cos_end_visit(void *data);
static char     *ngx_http_cos_folder(ngx_conf_t *cf, ngx_command_t *cmd,
                                     void *conf);
static void     *ngx_http_cos_sandbox_create_srv_conf(ngx_conf_t *cf);
static void     *ngx_http_cos_sandbox_create_loc_conf(ngx_conf_t *cf);
static char *ngx_http_cos_sandbox_merge_loc_conf(ngx_conf_t *cf, void *parent,
                                                 void *child);
static ngx_int_t ngx_http_cos_sandbox_init(ngx_conf_t *cf);


/* clang-format off */

static ngx_command_t  ngx_http_cos_sandbox_commands[] = {

    { ngx_string("cos_sandbox"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_sandbox_loc_conf_t, sandbox),
      NULL },

    { ngx_string("cos_frame"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_sandbox_loc_conf_t, frame),
      NULL },

    { ngx_string("cos_folder"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_folder,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_sandbox_loc_conf_t, folder),
      NULL },

      ngx_null_command
};


static ngx_http_module_t  ngx_http_cos_sandbox_filter_module_ctx = {
    NULL,                                  /* preconfiguration */
    ngx_http_cos_sandbox_init,             /* postconfiguration */

    NULL,                                  /* create main configuration */
    NULL,                                  /* init main configuration */

    ngx_http_cos_sandbox_create_srv_conf,  /* create server configuration */
    NULL,                                  /* merge server configuration */

    ngx_http_cos_sandbox_create_loc_conf,  /* create location configuration */
    ngx_http_cos_sandbox_merge_loc_conf    /* merge location configuration */
};


ngx_module_t  ngx_http_cos_sandbox_filter_module = {
    NGX_MODULE_V1,
    &ngx_http_cos_sandbox_filter_module_ctx, /* module context */
    ngx_http_cos_sandbox_commands,         /* module directives */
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
static ngx_http_output_body_filter_pt   ngx_http_next_body_filter;


ngx_uint_t
ngx_http_cos_is_confined(ngx_http_request_t *r)
{
    ngx_int_t                        rc;
    ngx_http_cos_visit_t            *visit;
    ngx_http_cos_sandbox_loc_conf_t *outer;

    rc = ngx_http_cos_get_visit(r, &visit);
    if (rc != NGX_OK) {
        return rc == NGX_ERROR;
    }

    visit->mode = ngx_http_cos_sandbox_mode(r, visit, &outer);

    return visit->mode || visit->via;
}


/*
 * Which directives hold: the location's own, those that held before an internal
 * redirect, and those of the prefixes that the path is under, though nginx
 * chose another location.  "outer" is the longest prefix that has any, or NULL.
 */

static ngx_uint_t
ngx_http_cos_sandbox_mode(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                          ngx_http_cos_sandbox_loc_conf_t **outer)
{
    ngx_http_cos_loc_conf_t         *lcf;
    ngx_http_cos_sandbox_loc_conf_t *slcf;

    *outer = NULL;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    /* the module's own pages have their own policies */

    if (lcf->links && r->content_handler == ngx_http_cos_handler) {
        return 0;
    }

    slcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_sandbox_filter_module);

    return (visit->mode & ~slcf->off) | slcf->on
           | ngx_http_cos_prefix_mode(r, slcf->off, outer);
}


static ngx_uint_t
ngx_http_cos_prefix_mode(ngx_http_request_t *r, ngx_uint_t off,
                         ngx_http_cos_sandbox_loc_conf_t **outer)
{
    ngx_str_t                        uri;
    ngx_uint_t                       mode;
    ngx_http_core_loc_conf_t        *prefix;
    ngx_http_cos_sandbox_loc_conf_t *slcf;

    mode = 0;
    uri = r->uri;

    while (uri.len && (prefix = ngx_http_cos_find_prefix(r, &uri)) != NULL) {
        slcf = prefix->loc_conf[ngx_http_cos_sandbox_filter_module.ctx_index];

        if (*outer == NULL && (slcf->on & ~off)) {
            *outer = slcf;
        }

        mode |= slcf->on & ~off;
        off |= slcf->off;

        uri.len = prefix->name.len ? prefix->name.len - 1 : 0;
    }

    return mode;
}


/* Where this returns 204, the header filter makes the real answer. */

static ngx_int_t
ngx_http_cos_sandbox_path_handler(ngx_http_request_t *r)
{
    ngx_int_t                        rc;
    ngx_http_cos_visit_t            *visit;
    ngx_http_core_loc_conf_t        *prefix;
    ngx_http_cos_sandbox_loc_conf_t *outer;
    ngx_http_cos_sandbox_srv_conf_t *sscf;

    rc = r->internal ? NGX_DECLINED : ngx_http_cos_get_visit(r, &visit);

    if (rc == NGX_DECLINED) {
        return NGX_DECLINED;
    }

    if (rc != NGX_OK || ngx_http_cos_unmark(r, visit) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    if (visit->via == NGX_HTTP_COS_VIA_BAD) {
        ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
                      "client sent an invalid request for a page's file");
        return NGX_HTTP_NO_CONTENT;
    }

    /*
     * To a browser "/folder/..%2Fother" is in the folder, and so a page may
     * load it.  To nginx it is "/other", which may be in any location.
     */

    if (ngx_http_cos_hides_dots(r)) {
        ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
                      "client sent \"..\" beside an encoded slash, which "
                      "\"cos_sandbox\" and \"cos_frame\" forbid");
        return NGX_HTTP_BAD_REQUEST;
    }

    /* no "rewrite" may send the frame elsewhere, so it gets no further */

    if (visit->via == NGX_HTTP_COS_VIA_FRAME) {
        prefix = ngx_http_cos_find_prefix(r, &r->uri);

        if (prefix) {
            r->loc_conf = prefix->loc_conf; /* for "cos_public_url" and logs */
        }

        return NGX_HTTP_NO_CONTENT;
    }

    /* a "rewrite" in the server takes it out of no prefix */

    outer = NULL;
    visit->mode = ngx_http_cos_prefix_mode(r, 0, &outer);
    visit->outer = outer;

    if (visit->ticket.len == 0) {
        return NGX_DECLINED;
    }

    sscf = ngx_http_get_module_srv_conf(r, ngx_http_cos_sandbox_filter_module);

    if (ngx_http_cos_redeem_ticket(r, sscf->tickets, visit) != NGX_OK) {
        ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
                      "client sent a ticket that has expired, or is for "
                      "another client, folder or nginx");
        visit->refused = 1;
        return NGX_HTTP_NO_CONTENT;
    }

    return NGX_DECLINED;
}


static ngx_int_t
ngx_http_cos_sandbox_location_handler(ngx_http_request_t *r)
{
    ngx_int_t                        rc;
    ngx_http_cos_visit_t            *visit;
    ngx_http_complex_value_t        *folder;
    ngx_http_core_srv_conf_t        *cscf;
    ngx_http_cos_sandbox_loc_conf_t *slcf, *outer, *server;

    rc = ngx_http_cos_get_visit(r, &visit);
    if (rc != NGX_OK) {
        return rc;
    }

    visit->mode = ngx_http_cos_sandbox_mode(r, visit, &outer);

    /* neither a page's ticket nor its links lead to what is not confined */

    if (visit->via == NGX_HTTP_COS_VIA_FILE
            ? !visit->mode
            : visit->via && !(visit->mode & NGX_HTTP_COS_FRAME_ON))
    {
        visit->refused = 1;
        return NGX_HTTP_NO_CONTENT;
    }

    if (visit->mode == 0) {
        return NGX_DECLINED;
    }

    cscf = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
    server = cscf->ctx->loc_conf[ngx_http_cos_sandbox_filter_module.ctx_index];
    slcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_sandbox_filter_module);

    if (outer == NULL) {
        outer = visit->outer;
    }

    if (visit->prefix.len == 0) {
        visit->prefix =
            (outer && !slcf->prefix.len) ? outer->prefix : slcf->prefix;
    }

    folder = (outer && slcf->folder == server->folder) ? outer->folder
                                                       : slcf->folder;

    if (folder && visit->folder.data == NULL
        && ngx_http_complex_value(r, folder, &visit->folder) != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    return NGX_DECLINED;
}


static ngx_int_t
ngx_http_cos_sandbox_content_handler(ngx_http_request_t *r)
{
    ngx_http_cos_visit_t *visit;

    if (ngx_http_cos_get_visit(r, &visit) != NGX_OK || visit->mode == 0
        || visit->via == NGX_HTTP_COS_VIA_FILE)
    {
        return NGX_DECLINED;
    }

    if (((visit->mode & NGX_HTTP_COS_FRAME_ON) || ngx_http_cos_is_navigation(r))
        && ngx_http_cos_ask_for_page(r) != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    return NGX_DECLINED;
}


/*
 * NGX_DECLINED for a subrequest, or in a server that confines nothing.  An
 * internal redirect clears the modules' contexts, so this is kept in a cleanup
 * of the pool.
 */

static ngx_int_t
ngx_http_cos_get_visit(ngx_http_request_t *r, ngx_http_cos_visit_t **visit)
{
    ngx_pool_cleanup_t              *cln;
    ngx_http_cos_sandbox_srv_conf_t *sscf;

    sscf = ngx_http_get_module_srv_conf(r, ngx_http_cos_sandbox_filter_module);

    if (r != r->main || sscf->tickets == NULL) {
        return NGX_DECLINED;
    }

    for (cln = r->pool->cleanup; cln; cln = cln->next) {
        if (cln->handler == ngx_http_cos_end_visit) {
            *visit = cln->data;
            return NGX_OK;
        }
    }

    cln = ngx_pool_cleanup_add(r->pool, sizeof(ngx_http_cos_visit_t));
    if (cln == NULL) {
        return NGX_ERROR;
    }

    cln->handler = ngx_http_cos_end_visit;

    *visit = cln->data;
    ngx_memzero(*visit, sizeof(ngx_http_cos_visit_t));

    ngx_str_set(&(*visit)->ticket, "");

    (*visit)->sockaddr = r->connection->sockaddr;
    (*visit)->addr_text = r->connection->addr_text;

    return NGX_OK;
}


static void
ngx_http_cos_end_visit(void *data)
{
    ngx_memzero(data, sizeof(ngx_http_cos_visit_t));
}


static ngx_int_t
ngx_http_cos_sandbox_header_filter(ngx_http_request_t *r)
{
    ngx_int_t                        rc;
    ngx_http_cos_visit_t            *visit;
    ngx_http_cos_carrier_t          *carrier;
    ngx_http_cos_sandbox_srv_conf_t *sscf;

    if (!ngx_http_cos_is_confined(r)) {
        return ngx_http_next_header_filter(r);
    }

    if (ngx_http_cos_get_visit(r, &visit) != NGX_OK) {
        return NGX_ERROR;
    }

    sscf = ngx_http_get_module_srv_conf(r, ngx_http_cos_sandbox_filter_module);

    rc = ngx_http_cos_sandbox_headers(r, visit, sscf->tickets, &carrier);

    if (rc == NGX_DECLINED && !r->filter_finalize) {
        return ngx_http_filter_finalize_request(r, NULL, NGX_HTTP_BAD_GATEWAY);
    }

    if (rc != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_http_set_ctx(r, carrier, ngx_http_cos_sandbox_filter_module);

    return ngx_http_next_header_filter(r);
}


static ngx_int_t
ngx_http_cos_sandbox_body_filter(ngx_http_request_t *r, ngx_chain_t *in)
{
    ngx_http_cos_carrier_t *carrier;

    carrier = ngx_http_get_module_ctx(r, ngx_http_cos_sandbox_filter_module);

    if (carrier == NULL || r->header_only) {
        return ngx_http_next_body_filter(r, in);
    }

    return ngx_http_cos_carrier_send(carrier, in, ngx_http_next_body_filter);
}


static char *
ngx_http_cos_folder(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t *value;

    value = cf->args->elts;

    /* "page" is the start of no path, which leaves a page its own folder */

    if (value[1].data[0] != '/' && value[1].data[0] != '$'
        && ngx_strcmp(value[1].data, "page") != 0)
    {
        return "must be \"page\" or the start of an address, such as \"/docs/\"";
    }

    return ngx_http_set_complex_value_slot(cf, cmd, conf);
}


static void *
ngx_http_cos_sandbox_create_srv_conf(ngx_conf_t *cf)
{
    return ngx_pcalloc(cf->pool, sizeof(ngx_http_cos_sandbox_srv_conf_t));
}


static void *
ngx_http_cos_sandbox_create_loc_conf(ngx_conf_t *cf)
{
    ngx_http_cos_sandbox_loc_conf_t *conf;

    conf = ngx_pcalloc(cf->pool, sizeof(ngx_http_cos_sandbox_loc_conf_t));
    if (conf == NULL) {
        return NULL;
    }

    conf->sandbox = NGX_CONF_UNSET;
    conf->frame = NGX_CONF_UNSET;
    conf->folder = NGX_CONF_UNSET_PTR;

    return conf;
}


static char *
ngx_http_cos_sandbox_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_cos_sandbox_loc_conf_t *prev = parent;
    ngx_http_cos_sandbox_loc_conf_t *conf = child;

    ngx_uint_t                       own;
    ngx_http_cos_loc_conf_t         *lcf;
    ngx_http_core_loc_conf_t        *clcf;
    ngx_http_cos_sandbox_srv_conf_t *sscf;

    lcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_cos_module);
    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if ((lcf->links || lcf->app.len)
        && (conf->sandbox == 1 || conf->frame == 1)) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                      "\"%s\" cannot be used in location \"%V\": the pages of "
                      "\"cos_pass\" and \"cos_app\" have their own sandbox",
                      conf->frame == 1 ? "cos_frame" : "cos_sandbox",
                      &clcf->name);
        return NGX_CONF_ERROR;
    }

    if (clcf->noname) {
        conf->off = prev->off;

    } else if (clcf->name.len) {
        conf->off = (conf->sandbox == 0 ? NGX_HTTP_COS_SANDBOX_ON : 0)
                    | (conf->frame == 0 ? NGX_HTTP_COS_FRAME_ON : 0);
    }

    own = (conf->frame == 1 || prev->prefix.len == 0) && !clcf->noname
          && !clcf->named && !clcf->exact_match;

#if (NGX_PCRE)
    own = own && clcf->regex == NULL;
#endif

    ngx_conf_merge_ptr_value(conf->folder, prev->folder, NULL);
    ngx_conf_merge_value(conf->sandbox, prev->sandbox, 0);
    ngx_conf_merge_value(conf->frame, prev->frame, 0);

    if (conf->frame) {
        conf->prefix = own ? clcf->name : prev->prefix;
    }

    conf->on = (conf->sandbox ? NGX_HTTP_COS_SANDBOX_ON : 0)
               | (conf->frame ? NGX_HTTP_COS_FRAME_ON : 0);

    if (conf->on) {
        sscf = ngx_http_conf_get_module_srv_conf(
            cf, ngx_http_cos_sandbox_filter_module);

        sscf->tickets = ngx_http_cos_add_ticket_zone(cf);
        if (sscf->tickets == NULL) {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}


/* A phase's handlers run last to first, so ours come before "rewrite". */

static ngx_int_t
ngx_http_cos_sandbox_init(ngx_conf_t *cf)
{
    ngx_uint_t                 i;
    ngx_http_handler_pt       *h;
    ngx_http_core_main_conf_t *cmcf;

    static const struct {
        ngx_http_phases     phase;
        ngx_http_handler_pt handler;
    } handlers[] = {
        { NGX_HTTP_SERVER_REWRITE_PHASE, ngx_http_cos_sandbox_path_handler },
        { NGX_HTTP_REWRITE_PHASE, ngx_http_cos_sandbox_location_handler },
        { NGX_HTTP_PRECONTENT_PHASE, ngx_http_cos_sandbox_content_handler }
    };

    cmcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    for (i = 0; i < sizeof(handlers) / sizeof(handlers[0]); i++) {
        h = ngx_array_push(&cmcf->phases[handlers[i].phase].handlers);
        if (h == NULL) {
            return NGX_ERROR;
        }

        *h = handlers[i].handler;
    }

    ngx_http_next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = ngx_http_cos_sandbox_header_filter;

    ngx_http_next_body_filter = ngx_http_top_body_filter;
    ngx_http_top_body_filter = ngx_http_cos_sandbox_body_filter;

    return NGX_OK;
}
