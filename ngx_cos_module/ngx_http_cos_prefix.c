/* Walks nginx's tree of locations as ngx_http_core_find_location() does. */

#include "ngx_http_cos_prefix.h"


ngx_http_core_loc_conf_t *
ngx_http_cos_find_prefix(ngx_http_request_t *r, ngx_str_t *uri)
{
    ngx_int_t                      rc;
    ngx_str_t                      rest;
    ngx_http_core_srv_conf_t      *cscf;
    ngx_http_core_loc_conf_t      *server, *outer, *found;
    ngx_http_location_tree_node_t *node;

    cscf = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
    server = cscf->ctx->loc_conf[ngx_http_core_module.ctx_index];
    found = server;

    do {
        outer = found;
        rest = *uri;

        for (node = outer->static_locations; node; /* void */) {
            rc = ngx_filename_cmp(rest.data, node->name,
                                  ngx_min(rest.len, (size_t) node->len));

            if (rc == 0 && rest.len >= (size_t) node->len && node->inclusive) {
                found = node->inclusive;

                rest.data += node->len;
                rest.len -= node->len;

                node = node->tree;

            } else if (rc < 0 || (rc == 0 && rest.len < (size_t) node->len)) {
                node = node->left;

            } else {
                node = node->right;
            }
        }

    } while (found != outer);

    return found == server ? NULL : found;
}
