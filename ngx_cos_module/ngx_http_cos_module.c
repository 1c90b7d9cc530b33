/* The directives, and the module's definition. */

#include "ngx_http_cos.h"


typedef struct {
    ngx_array_t links; /* of ngx_cos_link_t *, one for each address */
    ngx_msec_t  link_timeout;

    ngx_cos_link_key_t *link_key;
} ngx_http_cos_main_conf_t;


static void *ngx_http_cos_create_main_conf(ngx_conf_t *cf);
static char *ngx_http_cos_init_main_conf(ngx_conf_t *cf, void *conf);
static void *ngx_http_cos_create_loc_conf(ngx_conf_t *cf);
static char *ngx_http_cos_merge_loc_conf(ngx_conf_t *cf, void *parent,
                                         void *child);
static char *ngx_http_cos_pass(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *ngx_http_cos_mount(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *lcf);
static ngx_int_t       ngx_http_cos_parse_address(ngx_conf_t *cf, ngx_url_t *u);
static ngx_cos_link_t *ngx_http_cos_add_link(ngx_conf_t *cf, ngx_addr_t *addr);
static char           *ngx_http_cos_link_key(ngx_conf_t *cf, ngx_command_t *cmd,
                                             void *conf);
static char *ngx_http_cos_check_time(ngx_conf_t *cf, void *post, void *data);
static char *ngx_http_cos_check_size(ngx_conf_t *cf, void *post, void *data);
static void  ngx_http_cos_exit_process(ngx_cycle_t *cycle);


static ngx_conf_post_t ngx_http_cos_time_post = { ngx_http_cos_check_time };
static ngx_conf_post_t ngx_http_cos_size_post = { ngx_http_cos_check_size };


/* clang-format off */

static ngx_command_t  ngx_http_cos_commands[] = {

    { ngx_string("cos_pass"),
      NGX_HTTP_LOC_CONF|NGX_CONF_1MORE,
      ngx_http_cos_pass,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_app"),
      NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_app,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_frame_ancestors"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_1MORE,
      ngx_http_cos_frame_ancestors,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_identity"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_believed_value,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, identity),
      NULL },

    { ngx_string("cos_groups"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_believed_value,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, groups),
      NULL },

    { ngx_string("cos_ui"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, ui),
      ngx_http_cos_ui_levels },

    { ngx_string("cos_jwt"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_value_or_off,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, jwt),
      NULL },

    { ngx_string("cos_identity_expires"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_identity_expires,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, identity_expires),
      NULL },

    { ngx_string("cos_public_url"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_public_url,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_allow_origin"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_1MORE,
      ngx_http_cos_allow_origin,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_link_key"),
      NGX_HTTP_MAIN_CONF|NGX_CONF_TAKE1,
      ngx_http_cos_link_key,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("cos_read_timeout"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_msec_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, read_timeout),
      &ngx_http_cos_time_post },

    { ngx_string("cos_max_message_size"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_size_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, max_message_size),
      &ngx_http_cos_size_post },

    { ngx_string("cos_ping_interval"),
      NGX_HTTP_MAIN_CONF|NGX_HTTP_SRV_CONF|NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_msec_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_cos_loc_conf_t, ping_interval),
      &ngx_http_cos_time_post },

    { ngx_string("cos_link_timeout"),
      NGX_HTTP_MAIN_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_msec_slot,
      NGX_HTTP_MAIN_CONF_OFFSET,
      offsetof(ngx_http_cos_main_conf_t, link_timeout),
      &ngx_http_cos_time_post },

      ngx_null_command
};


static ngx_http_module_t  ngx_http_cos_module_ctx = {
    ngx_http_cos_add_variables,            /* preconfiguration */
    NULL,                                  /* postconfiguration */

    ngx_http_cos_create_main_conf,         /* create main configuration */
    ngx_http_cos_init_main_conf,           /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    ngx_http_cos_create_loc_conf,          /* create location configuration */
    ngx_http_cos_merge_loc_conf            /* merge location configuration */
};


ngx_module_t  ngx_http_cos_module = {
    NGX_MODULE_V1,
    &ngx_http_cos_module_ctx,              /* module context */
    ngx_http_cos_commands,                 /* module directives */
    NGX_HTTP_MODULE,                       /* module type */
    NULL,                                  /* init master */
    NULL,                                  /* init module */
    NULL,                                  /* init process */
    NULL,                                  /* init thread */
    NULL,                                  /* exit thread */
    ngx_http_cos_exit_process,             /* exit process */
    NULL,                                  /* exit master */
    NGX_MODULE_V1_PADDING
};

/* clang-format on */


static void *
ngx_http_cos_create_main_conf(ngx_conf_t *cf)
{
    ngx_http_cos_main_conf_t *mcf;

    mcf = ngx_palloc(cf->pool, sizeof(ngx_http_cos_main_conf_t));
    if (mcf == NULL) {
        return NULL;
    }

    if (ngx_array_init(&mcf->links, cf->pool, 2, sizeof(ngx_cos_link_t *))
        != NGX_OK)
    {
        return NULL;
    }

    mcf->link_timeout = NGX_CONF_UNSET_MSEC;
    mcf->link_key = NULL;

    return mcf;
}


static char *
ngx_http_cos_init_main_conf(ngx_conf_t *cf, void *conf)
{
    ngx_http_cos_main_conf_t *mcf = conf;

    ngx_uint_t       i;
    ngx_cos_link_t **links;

    ngx_conf_init_msec_value(mcf->link_timeout, 10000);

    links = mcf->links.elts;

    for (i = 0; i < mcf->links.nelts; i++) {
        links[i]->timeout = mcf->link_timeout;

        if (links[i]->addr.sockaddr->sa_family == AF_UNIX) {
            continue;
        }

        if (mcf->link_key == NULL) {
            ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                          "\"cos_pass\" to %V needs \"cos_link_key\": over "
                          "TCP the link must be authenticated and encrypted",
                          &links[i]->addr.name);
            return NGX_CONF_ERROR;
        }

        links[i]->key = mcf->link_key;
    }

    return NGX_CONF_OK;
}


static void *
ngx_http_cos_create_loc_conf(ngx_conf_t *cf)
{
    ngx_http_cos_loc_conf_t *conf;

    conf = ngx_pcalloc(cf->pool, sizeof(ngx_http_cos_loc_conf_t));
    if (conf == NULL) {
        return NULL;
    }

    /*
     * set by ngx_pcalloc():
     *
     *     conf->links = NULL;
     *     conf->mount = { 0, NULL };
     *     conf->public_url = NULL;
     *     conf->origins = NULL;
     */

    conf->ui = NGX_CONF_UNSET_UINT;
    conf->identity = NGX_CONF_UNSET_PTR;
    conf->groups = NGX_CONF_UNSET_PTR;
    conf->jwt = NGX_CONF_UNSET_PTR;
    conf->identity_expires = NGX_CONF_UNSET_PTR;
    conf->read_timeout = NGX_CONF_UNSET_MSEC;
    conf->ping_interval = NGX_CONF_UNSET_MSEC;
    conf->max_message_size = NGX_CONF_UNSET_SIZE;

    return conf;
}


static char *
ngx_http_cos_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_cos_loc_conf_t *prev = parent;
    ngx_http_cos_loc_conf_t *conf = child;

    ngx_http_core_loc_conf_t *clcf;

    if (ngx_http_cos_merge_app(cf, prev, conf) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    ngx_conf_merge_str_value(conf->ancestors, prev->ancestors, "");

    ngx_conf_merge_uint_value(conf->ui, prev->ui, NGX_HTTP_COS_UI_SEALED);
    ngx_conf_merge_msec_value(conf->read_timeout, prev->read_timeout, 60000);
    ngx_conf_merge_msec_value(conf->ping_interval, prev->ping_interval, 25000);
    ngx_conf_merge_size_value(conf->max_message_size, prev->max_message_size,
                              0);

    if (ngx_http_cos_merge_front(cf, prev, conf) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (conf->links && conf->mount.data == NULL) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                      "\"cos_pass\" in location \"%V\" has no mount point: "
                      "use a prefix location, or nest this one in a prefix "
                      "location that has \"cos_pass\"",
                      &clcf->name);
        return NGX_CONF_ERROR;
    }

    if (conf->links && conf->groups && conf->identity == NULL) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                      "\"cos_groups\" in location \"%V\" needs "
                      "\"cos_identity\", to say whose groups they are",
                      &clcf->name);
        return NGX_CONF_ERROR;
    }

    /* "if" and "limit_except" blocks are still the location around them */

    if (clcf->noname && prev->links) {
        conf->links = prev->links;

        if (clcf->lmt_excpt) {
            clcf->handler = ngx_http_cos_handler;
        }
    }

    return NGX_CONF_OK;
}


static char *
ngx_http_cos_pass(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_loc_conf_t *lcf = conf;

    ngx_str_t       *value;
    ngx_url_t        u;
    ngx_uint_t       i, j;
    ngx_cos_link_t **link;

    if (lcf->links) {
        return "is duplicate";
    }

    lcf->links = ngx_array_create(cf->pool, cf->args->nelts - 1,
                                  sizeof(ngx_cos_link_t *));
    if (lcf->links == NULL) {
        return NGX_CONF_ERROR;
    }

    value = cf->args->elts;

    for (i = 1; i < cf->args->nelts; i++) {
        ngx_memzero(&u, sizeof(ngx_url_t));

        u.url = value[i];

        if (ngx_http_cos_parse_address(cf, &u) != NGX_OK) {
            return NGX_CONF_ERROR;
        }

        for (j = 0; j < u.naddrs; j++) {
            link = ngx_array_push(lcf->links);
            if (link == NULL) {
                return NGX_CONF_ERROR;
            }

            *link = ngx_http_cos_add_link(cf, &u.addrs[j]);
            if (*link == NULL) {
                return NGX_CONF_ERROR;
            }
        }
    }

    return ngx_http_cos_mount(cf, lcf);
}


static char *
ngx_http_cos_mount(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *lcf)
{
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (clcf->handler) {
        return "cannot share a location with another content handler";
    }

    clcf->handler = ngx_http_cos_handler;

    if (clcf->named) {
        return "cannot be used in a named location";
    }

#if (NGX_PCRE)
    if (clcf->regex) {
        return NGX_CONF_OK;
    }
#endif

    if (clcf->exact_match) {
        return NGX_CONF_OK;
    }

    if (!ngx_http_cos_is_plain_path(&clcf->name)) {
        return "needs a location that starts with \"/\" and has only letters, "
               "digits, single slashes and \"-._~\"";
    }

    lcf->mount = clcf->name;

    if (lcf->mount.data[lcf->mount.len - 1] == '/') {
        lcf->mount.len--;
        clcf->auto_redirect = 1;
    }

    return NGX_CONF_OK;
}


static ngx_int_t
ngx_http_cos_parse_address(ngx_conf_t *cf, ngx_url_t *u)
{
    if (ngx_http_script_variables_count(&u->url)) {
        u->err = "variables are not supported";

    } else if (ngx_strncmp(u->url.data, "unix:", 5) != 0
               && (ngx_strchr(u->url.data, '/')
                   || ngx_strchr(u->url.data, ':') == NULL))
    {
        u->err = "it must be \"unix:PATH\" or \"HOST:PORT\"";

    } else if (ngx_parse_url(cf->pool, u) == NGX_OK) {

        if (u->family == AF_UNIX || !u->no_port) {
            return NGX_OK;
        }

        u->err = "no port";
    }

    if (u->err) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "invalid address \"%V\" in \"cos_pass\": %s",
                           &u->url, u->err);
    }

    return NGX_ERROR;
}


static ngx_cos_link_t *
ngx_http_cos_add_link(ngx_conf_t *cf, ngx_addr_t *addr)
{
    ngx_uint_t                i;
    ngx_cos_link_t           *link, **links;
    ngx_http_cos_main_conf_t *mcf;

    mcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_cos_module);

    links = mcf->links.elts;

    for (i = 0; i < mcf->links.nelts; i++) {
        if (ngx_cmp_sockaddr(links[i]->addr.sockaddr, links[i]->addr.socklen,
                             addr->sockaddr, addr->socklen, 1)
            == NGX_OK)
        {
            return links[i];
        }
    }

    link = ngx_palloc(cf->pool, sizeof(ngx_cos_link_t));
    if (link == NULL) {
        return NULL;
    }

    ngx_cos_link_init(link, addr);

    links = ngx_array_push(&mcf->links);
    if (links == NULL) {
        return NULL;
    }

    *links = link;

    return link;
}


static char *
ngx_http_cos_link_key(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_main_conf_t *mcf = conf;

    ngx_str_t *value;

    if (mcf->link_key) {
        return "is duplicate";
    }

    value = cf->args->elts;

    mcf->link_key = ngx_cos_link_load_key(cf, &value[1]);

    return mcf->link_key ? NGX_CONF_OK : NGX_CONF_ERROR;
}


static char *
ngx_http_cos_check_time(ngx_conf_t *cf, void *post, void *data)
{
    ngx_msec_t *time = data;

    return (*time < 100) ? "must be at least 100ms" : NGX_CONF_OK;
}


static char *
ngx_http_cos_check_size(ngx_conf_t *cf, void *post, void *data)
{
    size_t *size = data;

    return (*size && *size < 1024) ? "must be 0, or at least 1k" : NGX_CONF_OK;
}


static void
ngx_http_cos_exit_process(ngx_cycle_t *cycle)
{
    ngx_uint_t                i;
    ngx_cos_link_t          **links;
    ngx_http_cos_main_conf_t *mcf;

    mcf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_cos_module);
    if (mcf == NULL) {
        return;
    }

    links = mcf->links.elts;

    for (i = 0; i < mcf->links.nelts; i++) {
        ngx_cos_link_exit(links[i]);
    }
}
