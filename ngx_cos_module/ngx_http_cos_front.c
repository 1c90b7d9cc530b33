/*
 * What stands in front of nginx: the address at which users see us, the other
 * origins that may call us, and who the user has been found to be.
 */

#include "ngx_http_cos.h"


static char  *ngx_http_cos_parse_url(ngx_conf_t *cf, ngx_str_t *text,
                                     ngx_http_cos_url_t *url);
static char  *ngx_http_cos_merge_identity(ngx_conf_t              *cf,
                                          ngx_http_cos_loc_conf_t *prev,
                                          ngx_http_cos_loc_conf_t *conf);
static time_t ngx_http_cos_seconds_left(ngx_str_t *value);


char *
ngx_http_cos_public_url(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_loc_conf_t *lcf = conf;

    ngx_str_t *value;

    if (lcf->public_url) {
        return "is duplicate";
    }

    lcf->public_url = ngx_pcalloc(cf->pool, sizeof(ngx_http_cos_url_t));
    if (lcf->public_url == NULL) {
        return NGX_CONF_ERROR;
    }

    value = cf->args->elts;

    if (ngx_strcmp(value[1].data, "off") == 0) {
        return NGX_CONF_OK;
    }

    return ngx_http_cos_parse_url(cf, &value[1], lcf->public_url);
}


char *
ngx_http_cos_allow_origin(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_loc_conf_t *lcf = conf;

    char              *rv;
    ngx_str_t         *value, *origin;
    ngx_uint_t         i, off;
    ngx_http_cos_url_t url;

    value = cf->args->elts;
    off = (cf->args->nelts == 2 && ngx_strcmp(value[1].data, "off") == 0);

    if (lcf->origins && (off || lcf->origins->nelts == 0)) {
        return "cannot be both \"off\" and a list of origins";
    }

    if (lcf->origins == NULL) {
        lcf->origins = ngx_array_create(cf->pool, 2, sizeof(ngx_str_t));
        if (lcf->origins == NULL) {
            return NGX_CONF_ERROR;
        }
    }

    for (i = 1; !off && i < cf->args->nelts; i++) {
        rv = ngx_http_cos_parse_url(cf, &value[i], &url);
        if (rv != NGX_CONF_OK) {
            return rv;
        }

        if (url.path.len) {
            return "takes origins, which have no path";
        }

        origin = ngx_array_push(lcf->origins);
        if (origin == NULL) {
            return NGX_CONF_ERROR;
        }

        *origin = url.origin;
    }

    return NGX_CONF_OK;
}


static char *
ngx_http_cos_parse_url(ngx_conf_t *cf, ngx_str_t *text, ngx_http_cos_url_t *url)
{
    u_char    *last;
    ngx_int_t  rc;
    ngx_str_t  authority;
    ngx_uint_t tls;

    ngx_memzero(url, sizeof(ngx_http_cos_url_t));

    if (ngx_http_script_variables_count(text)) {
        return "does not support variables";
    }

    tls = (ngx_strncasecmp(text->data, (u_char *) "https://", 8) == 0);
    last = text->data + text->len;
    rc = NGX_DECLINED;

    if (tls || ngx_strncasecmp(text->data, (u_char *) "http://", 7) == 0) {
        authority.data = text->data + (tls ? 8 : 7);

        url->path.data = ngx_strlchr(authority.data, last, '/');
        url->path.len = url->path.data ? last - url->path.data : 0;

        authority.len = last - authority.data - url->path.len;

        rc = ngx_http_cos_make_origin(cf->pool, tls, &authority, url);
    }

    if (rc == NGX_ERROR) {
        return NGX_CONF_ERROR;
    }

    if (rc == NGX_DECLINED) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "invalid URL \"%V\": it must start with "
                           "\"http://\" or \"https://\", then one host and "
                           "perhaps a port",
                           text);
        return NGX_CONF_ERROR;
    }

    if (url->path.len == 0) {
        return NGX_CONF_OK;
    }

    if (!ngx_http_cos_is_plain_path(&url->path)) {
        return "needs a path that has only letters, digits, single slashes "
               "and \"-._~\"";
    }

    url->path.len -= (last[-1] == '/');

    return NGX_CONF_OK;
}


ngx_uint_t
ngx_http_cos_is_plain_path(ngx_str_t *path)
{
    return path->data[0] == '/' && ngx_strstr(path->data, "//") == NULL
           && strspn((char *) path->data,
                     "abcdefghijklmnopqrstuvwxyz"
                     "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/")
                  == path->len;
}


char *
ngx_http_cos_value_or_off(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t                 *value;
    ngx_http_complex_value_t **slot;

    value = cf->args->elts;
    slot = (ngx_http_complex_value_t **) ((char *) conf + cmd->offset);

    if (*slot != NGX_CONF_UNSET_PTR) {
        return "is duplicate";
    }

    if (ngx_strcmp(value[1].data, "off") == 0) {
        *slot = NULL;
        return NGX_CONF_OK;
    }

    return ngx_http_set_complex_value_slot(cf, cmd, conf);
}


char *
ngx_http_cos_believed_value(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t *value;

    value = cf->args->elts;

    if (ngx_strcasestrn(value[1].data, "$http_", 6 - 1)
        || ngx_strcasestrn(value[1].data, "${http_", 7 - 1))
    {
        ngx_conf_log_error(NGX_LOG_WARN, cf, 0,
                           "\"%V\" believes a request header, which a client "
                           "can forge unless a proxy always replaces it; "
                           "\"cos_jwt\" and \"auth_request\" are safer",
                           &cmd->name);
    }

    return ngx_http_cos_value_or_off(cf, cmd, conf);
}


char *
ngx_http_cos_identity_expires(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t *value;

    value = cf->args->elts;

    if (ngx_strcmp(value[1].data, "off") != 0
        && ngx_http_script_variables_count(&value[1]) == 0
        && ngx_http_cos_seconds_left(&value[1]) <= 0)
    {
        return "takes a time of at least 1s, or \"@\" and a Unix time to come";
    }

    return ngx_http_cos_value_or_off(cf, cmd, conf);
}


char *
ngx_http_cos_merge_front(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *prev,
                         ngx_http_cos_loc_conf_t *conf)
{
    ngx_str_t                 below;
    ngx_http_cos_url_t       *url;
    ngx_http_core_loc_conf_t *clcf;

    if (conf->origins == NULL) {
        conf->origins = prev->origins;
    }

    if (conf->public_url == NULL) {
        conf->public_url = prev->public_url;
    }

    if (conf->mount.data == NULL) {
        conf->mount = prev->mount;
    }

    url = conf->public_url;
    conf->base = (url && url->path.data) ? url->path : conf->mount;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    /* this is where nginx itself sends a request that lacks the last slash */

    if (url && url->origin.len && conf->links && clcf->auto_redirect) {

        /* just that slash, but for a nested location with "cos_app" */

        below.data = clcf->name.data + conf->mount.len;
        below.len = clcf->name.len - conf->mount.len;

        if (ngx_http_cos_format(cf->pool, &clcf->escaped_name, "%V%V%V",
                                &url->origin, &conf->base, &below)
            != NGX_OK)
        {
            return NGX_CONF_ERROR;
        }
    }

    return ngx_http_cos_merge_identity(cf, prev, conf);
}


/* A level that names its own source of identity inherits no other. */

static char *
ngx_http_cos_merge_identity(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *prev,
                            ngx_http_cos_loc_conf_t *conf)
{
    ngx_http_core_loc_conf_t *clcf;

    static ngx_http_complex_value_t lifetime = { .value = ngx_string("12h") };

    if (conf->jwt != NGX_CONF_UNSET_PTR) {
        ngx_conf_init_ptr_value(conf->identity, NULL);

    } else if (conf->identity != NGX_CONF_UNSET_PTR) {
        conf->jwt = NULL;
    }

    if (conf->identity == NULL) {
        ngx_conf_init_ptr_value(conf->groups, NULL);
    }

    ngx_conf_merge_ptr_value(conf->jwt, prev->jwt, NULL);
    ngx_conf_merge_ptr_value(conf->identity, prev->identity, NULL);
    ngx_conf_merge_ptr_value(conf->groups, prev->groups, NULL);
    ngx_conf_merge_ptr_value(conf->identity_expires, prev->identity_expires,
                             &lifetime);

    if (conf->links && conf->jwt && conf->identity) {
        clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                      "\"cos_jwt\" and \"cos_identity\" are both set for "
                      "location \"%V\": only one can say who the user is",
                      &clcf->name);
        return NGX_CONF_ERROR;
    }

    return NGX_CONF_OK;
}


ngx_int_t
ngx_http_cos_describe_sign_in(ngx_http_cos_ctx_t *ctx)
{
    u_char                   digits[NGX_TIME_T_LEN];
    time_t                   left;
    ngx_str_t                value;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    static ngx_str_t nobody = ngx_string("");

    r = ctx->request;
    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (lcf->jwt) {
        if (ngx_http_complex_value(r, lcf->jwt, &value) != NGX_OK) {
            return NGX_ERROR;
        }

        ngx_cos_field_put(&ctx->fields, "jwt", &value);

        /* a cosd that knows no "jwt" must not fall back on the cookie */

        ngx_cos_field_put(&ctx->fields, "identity", &nobody);
    }

    if (lcf->identity_expires == NULL || !(lcf->identity || lcf->jwt)) {
        return NGX_OK;
    }

    if (ngx_http_complex_value(r, lcf->identity_expires, &value) != NGX_OK) {
        return NGX_ERROR;
    }

    left = ngx_http_cos_seconds_left(&value);

    /* a request that no proxy signed in has an empty value, or a bare "@" */

    if (left == NGX_ERROR && value.len > 1) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "invalid value \"%V\" of \"cos_identity_expires\"",
                      &value);
    }

    value.data = digits;
    value.len = ngx_sprintf(digits, "%T", ngx_max(left, 0)) - digits;

    ngx_cos_field_put(&ctx->fields, "lifetime", &value);

    return NGX_OK;
}


static time_t
ngx_http_cos_seconds_left(ngx_str_t *value)
{
    time_t end;

    if (value->len == 0 || value->data[0] != '@') {
        return ngx_parse_time(value, 1);
    }

    end = ngx_atotm(value->data + 1, value->len - 1);

    return (end == NGX_ERROR) ? NGX_ERROR : ngx_max(end - ngx_time(), 0);
}
