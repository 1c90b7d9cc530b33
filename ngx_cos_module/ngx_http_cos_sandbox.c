/* "cos_sandbox" and "cos_frame": the directives, and where they hold. */

#include "ngx_http_cos_sandbox.h"


typedef struct {
    ngx_flag_t used; /* in any location of this server */
} ngx_http_cos_sandbox_srv_conf_t;


typedef struct {
    ngx_flag_t sandbox;
    ngx_flag_t frame;

    ngx_uint_t on;
    ngx_uint_t off; /* written in this very location */
} ngx_http_cos_sandbox_loc_conf_t;


static ngx_int_t   ngx_http_cos_sandbox_path_handler(ngx_http_request_t *r);
static ngx_int_t   ngx_http_cos_sandbox_location_handler(ngx_http_request_t *r);
static ngx_int_t   ngx_http_cos_sandbox_content_handler(ngx_http_request_t *r);
static ngx_uint_t *ngx_http_cos_sandbox_find_mark(ngx_http_request_t *r);
static void        ngx_http_cos_sandbox_mark(void *data);
static void       *ngx_http_cos_sandbox_create_srv_conf(ngx_conf_t *cf);
static void       *ngx_http_cos_sandbox_create_loc_conf(ngx_conf_t *cf);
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
ngx_http_cos_sandbox_mode(ngx_http_request_t *r)
{
    ngx_uint_t                      *mark;
    ngx_http_cos_loc_conf_t         *lcf;
    ngx_http_cos_sandbox_loc_conf_t *slcf;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    /* the module's own pages have their own policies */

    if (r != r->main
        || (lcf->links && r->content_handler == ngx_http_cos_handler)) {
        return 0;
    }

    slcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_sandbox_filter_module);

    mark = r->internal ? ngx_http_cos_sandbox_find_mark(r) : NULL;

    return mark ? (*mark & ~slcf->off) | slcf->on : slcf->on;
}


/*
 * To a browser "/folder/..%2Fother" is in the folder, and so a page may load
 * it.  To nginx it is "/other", which may be in any location.
 */

static ngx_int_t
ngx_http_cos_sandbox_path_handler(ngx_http_request_t *r)
{
    ngx_http_cos_sandbox_srv_conf_t *sscf;

    sscf = ngx_http_get_module_srv_conf(r, ngx_http_cos_sandbox_filter_module);

    if (sscf->used && !r->internal && ngx_http_cos_hides_dots(r)) {
        ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
                      "client sent \"..\" beside an encoded slash, which "
                      "\"cos_sandbox\" and \"cos_frame\" forbid");
        return NGX_HTTP_BAD_REQUEST;
    }

    return NGX_DECLINED;
}


/*
 * An internal redirect changes the location and clears the modules' contexts,
 * so what held until then is kept in a cleanup of the pool.
 */

static ngx_int_t
ngx_http_cos_sandbox_location_handler(ngx_http_request_t *r)
{
    ngx_uint_t          mode, *mark;
    ngx_pool_cleanup_t *cln;

    if (r != r->main) {
        return NGX_DECLINED;
    }

    mode = ngx_http_cos_sandbox_mode(r);
    mark = r->internal ? ngx_http_cos_sandbox_find_mark(r) : NULL;

    if (mark == NULL && mode) {
        cln = ngx_pool_cleanup_add(r->pool, sizeof(ngx_uint_t));
        if (cln == NULL) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        }

        cln->handler = ngx_http_cos_sandbox_mark;
        mark = cln->data;
    }

    if (mark) {
        *mark = mode;
    }

    return NGX_DECLINED;
}


static ngx_int_t
ngx_http_cos_sandbox_content_handler(ngx_http_request_t *r)
{
    if ((ngx_http_cos_sandbox_mode(r) & NGX_HTTP_COS_FRAME_ON)
        && ngx_http_cos_ask_for_page(r) != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    return NGX_DECLINED;
}


static ngx_uint_t *
ngx_http_cos_sandbox_find_mark(ngx_http_request_t *r)
{
    ngx_pool_cleanup_t *cln;

    for (cln = r->pool->cleanup; cln; cln = cln->next) {
        if (cln->handler == ngx_http_cos_sandbox_mark) {
            return cln->data;
        }
    }

    return NULL;
}


static void
ngx_http_cos_sandbox_mark(void *data)
{
    *(ngx_uint_t *) data = 0;
}


static ngx_int_t
ngx_http_cos_sandbox_header_filter(ngx_http_request_t *r)
{
    ngx_int_t              rc;
    ngx_uint_t             mode;
    ngx_http_cos_srcdoc_t *srcdoc;

    mode = ngx_http_cos_sandbox_mode(r);

    if (mode == 0) {
        return ngx_http_next_header_filter(r);
    }

    rc = ngx_http_cos_sandbox_headers(r, mode, &srcdoc);

    if (rc == NGX_DECLINED && !r->filter_finalize) {
        return ngx_http_filter_finalize_request(r, NULL, NGX_HTTP_BAD_GATEWAY);
    }

    if (rc != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_http_set_ctx(r, srcdoc, ngx_http_cos_sandbox_filter_module);

    return ngx_http_next_header_filter(r);
}


static ngx_int_t
ngx_http_cos_sandbox_body_filter(ngx_http_request_t *r, ngx_chain_t *in)
{
    ngx_http_cos_srcdoc_t *srcdoc;

    srcdoc = ngx_http_get_module_ctx(r, ngx_http_cos_sandbox_filter_module);

    if (srcdoc == NULL || r->header_only) {
        return ngx_http_next_body_filter(r, in);
    }

    return ngx_http_cos_srcdoc_send(srcdoc, in, ngx_http_next_body_filter);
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

    return conf;
}


static char *
ngx_http_cos_sandbox_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_cos_sandbox_loc_conf_t *prev = parent;
    ngx_http_cos_sandbox_loc_conf_t *conf = child;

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

    ngx_conf_merge_value(conf->sandbox, prev->sandbox, 0);
    ngx_conf_merge_value(conf->frame, prev->frame, 0);

    conf->on = (conf->sandbox ? NGX_HTTP_COS_SANDBOX_ON : 0)
               | (conf->frame ? NGX_HTTP_COS_FRAME_ON : 0);

    if (conf->on) {
        sscf = ngx_http_conf_get_module_srv_conf(
            cf, ngx_http_cos_sandbox_filter_module);
        sscf->used = 1;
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
