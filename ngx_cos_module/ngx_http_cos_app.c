/* "cos_app": a location that opens each user's own gadget of a blueprint. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_BLUEPRINT_MAX 64


char *
ngx_http_cos_app(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_cos_loc_conf_t *lcf = conf;

    ngx_str_t *value;

    if (lcf->app.data) {
        return "is duplicate";
    }

    value = cf->args->elts;

    if (ngx_http_script_variables_count(&value[1])) {
        return "does not support variables";
    }

    if (value[1].len == 0 || value[1].len > NGX_HTTP_COS_BLUEPRINT_MAX
        || strspn((char *) value[1].data,
                  "abcdefghijklmnopqrstuvwxyz0123456789-._")
               != value[1].len)
    {
        return "takes the id of a blueprint, as \"cosctl blueprint list\" "
               "shows it: up to 64 small letters, digits and \"-._\"";
    }

    lcf->app = value[1];

    return NGX_CONF_OK;
}


char *
ngx_http_cos_merge_app(ngx_conf_t *cf, ngx_http_cos_loc_conf_t *prev,
                       ngx_http_cos_loc_conf_t *conf)
{
    const char               *wrong;
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (clcf->noname) {
        conf->app = prev->app;
        conf->app_is_mount = prev->app_is_mount;
    }

    if (clcf->noname || conf->app.len == 0) {
        return NGX_CONF_OK;
    }

    if (clcf->handler && clcf->handler != ngx_http_cos_handler) {
        wrong = "cannot share it with another content handler";

    } else if (conf->links == NULL && prev->links == NULL) {
        wrong = "needs \"cos_pass\" there, or in the location around it";

    } else {
        /* nothing is inherited yet */
        conf->app_is_mount = (conf->mount.data != NULL);

        conf->links = conf->links ? conf->links : prev->links;

        clcf->handler = ngx_http_cos_handler;

        if (!conf->app_is_mount && prev->mount.data
            && clcf->name.len > prev->mount.len
            && ngx_strncmp(clcf->name.data, prev->mount.data, prev->mount.len)
                   == 0
            && ngx_http_cos_is_plain_path(&clcf->name)
            && clcf->name.data[clcf->name.len - 1] == '/')
        {
            clcf->auto_redirect = 1;
        }

        return NGX_CONF_OK;
    }

    ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                  "\"cos_app\" in location \"%V\" %s", &clcf->name, wrong);

    return NGX_CONF_ERROR;
}


void
ngx_http_cos_route_app(ngx_http_cos_ctx_t *ctx)
{
    ngx_http_cos_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);

    /* below a mount point are the routes that the app's page needs */

    if (lcf->app.len && (!lcf->app_is_mount || ctx->path.len == 1)) {
        ngx_str_set(&ctx->path, "/app");
        ctx->app = &lcf->app;
    }
}
