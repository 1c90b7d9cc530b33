#ifndef NGX_HTTP_COS_PREFIX_H_INCLUDED_
#define NGX_HTTP_COS_PREFIX_H_INCLUDED_


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>


/*
 * The longest prefix location of the request's server that "uri" is under,
 * nested ones included, or NULL.  Locations with "=" or a regular expression
 * do not count, so nginx may have chosen another.  A module's configuration
 * there is found->loc_conf[module.ctx_index].
 */

ngx_http_core_loc_conf_t *ngx_http_cos_find_prefix(ngx_http_request_t *r,
                                                   ngx_str_t          *uri);


#endif /* NGX_HTTP_COS_PREFIX_H_INCLUDED_ */
