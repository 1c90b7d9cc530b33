/* "cos_frame_ancestors": who may show our pages in a frame. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_HOST "abcdefghijklmnopqrstuvwxyz0123456789.-"


static ngx_uint_t ngx_http_cos_is_ancestor(ngx_str_t *value);


char *
ngx_http_cos_frame_ancestors(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_loc_conf_t *lcf = conf;

    ngx_str_t *value, list;
    ngx_uint_t i;

    value = cf->args->elts;

    for (i = 1; i < cf->args->nelts; i++) {
        list = lcf->ancestors;

        ngx_strlow(value[i].data, value[i].data, value[i].len);

        if (list.data && (!list.len || !ngx_strcmp(value[i].data, "none"))) {
            return "cannot be both \"none\" and a list";
        }

        if (ngx_strcmp(value[i].data, "none") == 0) {
            ngx_str_set(&lcf->ancestors, "");
            continue;
        }

        if (ngx_strcmp(value[i].data, "self") == 0) {
            ngx_str_set(&value[i], "'self'");

        } else if (!ngx_http_cos_is_ancestor(&value[i])) {
            ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                               "invalid value \"%V\" in \"%V\": it must be "
                               "\"none\", \"self\" or an origin, such as "
                               "\"https://*.example.com:8443\"",
                               &value[i], &cmd->name);
            return NGX_CONF_ERROR;
        }

        if (list.data == NULL) {
            lcf->ancestors = value[i];

        } else if (ngx_http_cos_format(cf->pool, &lcf->ancestors, "%V %V",
                                       &list, &value[i])
                   != NGX_OK)
        {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}


static ngx_uint_t
ngx_http_cos_is_ancestor(ngx_str_t *value)
{
    char     *p;
    size_t    n;
    ngx_int_t port;

    p = (char *) value->data;

    if (ngx_strncmp(p, "https://", 8) && ngx_strncmp(p, "http://", 7)) {
        return 0;
    }

    p = ngx_strstr(p, "//") + 2;

    if (ngx_strncmp(p, "*.", 2) == 0) {
        p += 2;
    }

    n = strspn(p, NGX_HTTP_COS_HOST);

    if (n == 0 || p[n] != ':') {
        return n && p[n] == '\0';
    }

    p += n + 1;
    port = ngx_atoi((u_char *) p, ngx_strlen(p));

    return port >= 1 && port <= 65535;
}


ngx_int_t
ngx_http_cos_allow_ancestors(ngx_http_request_t *r, ngx_str_t *csp)
{
    ngx_str_t                start;
    ngx_http_cos_loc_conf_t *lcf;

    static ngx_str_t none = ngx_string(" 'none'");

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (lcf->ancestors.len == 0) {
        return NGX_OK;
    }

    start = *csp;

    if (ngx_memcmp(csp->data + csp->len - none.len, none.data, none.len) == 0) {
        start.len -= none.len;
    }

    return ngx_http_cos_format(r->pool, csp, "%V %V", &start, &lcf->ancestors);
}
