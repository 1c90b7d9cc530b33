/* The headers that confine each kind of page.  See docs/security.md. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_SOURCES 10

/* a source that is in the page, and has no path */

#define NGX_HTTP_COS_LOOKOUT ""

#define NGX_HTTP_COS_WORKSHOP_SCRIPTS                                          \
    "/assets/workshop.js", "/assets/workshop-editor.js",                       \
        "/assets/workshop-markdown.js", NGX_HTTP_COS_LOOKOUT

/* four scripts and two styles: the shell's own, and those of its controls */

#define NGX_HTTP_COS_SHELL_FILES                                               \
    "/assets/shell.js", "/assets/workshop-gadget.js",                          \
        "/assets/workshop-editor.js", NGX_HTTP_COS_LOOKOUT,                    \
        "/assets/shell.css", "/assets/workshop.css"


typedef struct {
    /* each "%V" is the URL of one of the sources */
    const char *csp;
    const char *sources[NGX_HTTP_COS_SOURCES];

    const char *header;
    const char *value;
} ngx_http_cos_policy_t;


static ngx_int_t ngx_http_cos_build_csp(ngx_http_cos_ctx_t          *ctx,
                                        const ngx_http_cos_policy_t *policy,
                                        ngx_str_t                   *csp);


/* clang-format off */

static const ngx_http_cos_policy_t  ngx_http_cos_policies[] = {

    [NGX_HTTP_COS_DATA] = {
        "sandbox; default-src 'none'; form-action 'none'; base-uri 'none'; "
        "frame-ancestors 'none'",
        { NULL },
        "Cross-Origin-Resource-Policy", "same-origin"
    },

    [NGX_HTTP_COS_ERROR] = {
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'none'",
        { NULL },
        NULL, NULL
    },

    [NGX_HTTP_COS_SHELL] = {
        "default-src 'none'; script-src %V %V %V %V; style-src %V %V; "
        "connect-src 'self'; frame-src %V %V %V; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'none'",
        { NGX_HTTP_COS_SHELL_FILES, "/frame", "/frame/strict",
          "/frame/export" },
        NULL, NULL
    },

    [NGX_HTTP_COS_STRICT_SHELL] = {
        "default-src 'none'; script-src %V %V %V %V; style-src %V %V; "
        "connect-src 'self'; frame-src %V %V; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'none'",
        { NGX_HTTP_COS_SHELL_FILES, "/frame/strict", "/frame/export" },
        NULL, NULL
    },

    [NGX_HTTP_COS_STRICT_FRAME] = {
        "sandbox allow-scripts allow-forms; default-src 'none'; "
        "script-src 'unsafe-inline' 'unsafe-eval'; worker-src blob:; "
        "style-src 'unsafe-inline'; connect-src 'none'; "
        "frame-src 'none'; form-action 'none'; base-uri 'none'; "
        "webrtc 'block'; frame-ancestors 'self'",
        { NULL },
        "Connection-Allowlist", "()"
    },

    [NGX_HTTP_COS_FRAME] = {
        "sandbox allow-scripts allow-forms; default-src 'none'; "
        "script-src 'unsafe-inline' data:; worker-src 'none'; "
        "style-src 'unsafe-inline' data:; img-src data: blob:; "
        "media-src data: blob:; font-src data:; connect-src 'none'; "
        "frame-src 'none'; form-action 'none'; base-uri 'none'; "
        "webrtc 'block'; frame-ancestors 'self'",
        { NULL },
        "Connection-Allowlist", "()"
    },

    [NGX_HTTP_COS_EXPORT_FRAME] = {
        "sandbox allow-scripts allow-modals; default-src 'none'; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        "img-src data:; font-src data:; form-action 'none'; base-uri 'none'; "
        "frame-ancestors 'self'",
        { NULL },
        "Connection-Allowlist", "()"
    },

    [NGX_HTTP_COS_WORKSHOP] = {
        "default-src 'none'; script-src %V %V %V %V; style-src %V; "
        "img-src data:; connect-src 'self'; frame-src %V; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'none'",
        { NGX_HTTP_COS_WORKSHOP_SCRIPTS, "/assets/workshop.css", "/frame" },
        NULL, NULL
    }
};

/* clang-format on */


const char ngx_http_cos_permissions[] =
    "accelerometer=(), camera=(), clipboard-read=(), display-capture=(), "
    "encrypted-media=(), gamepad=(), geolocation=(), gyroscope=(), hid=(), "
    "idle-detection=(), local-fonts=(), magnetometer=(), microphone=(), "
    "midi=(), payment=(), publickey-credentials-create=(), "
    "publickey-credentials-get=(), screen-wake-lock=(), serial=(), usb=(), "
    "window-management=(), xr-spatial-tracking=()";


ngx_int_t
ngx_http_cos_add_policy(ngx_http_cos_ctx_t *ctx, ngx_http_cos_page_e page)
{
    ngx_str_t                    csp;
    ngx_http_request_t          *r;
    const ngx_http_cos_policy_t *policy;

    static ngx_str_t csp_name = ngx_string("Content-Security-Policy");

    r = ctx->request;
    policy = &ngx_http_cos_policies[page];

    if (ngx_http_cos_build_csp(ctx, policy, &csp) != NGX_OK) {
        return NGX_ERROR;
    }

    /* a page around the Workshop could trick the user into approving */

    if (page != NGX_HTTP_COS_WORKSHOP && page != NGX_HTTP_COS_DATA
        && ngx_http_cos_allow_ancestors(r, &csp) != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (!ngx_http_cos_push_header(r, &csp_name, &csp)
        || !ngx_http_cos_add_header(r, "X-Content-Type-Options", "nosniff")
        || !ngx_http_cos_add_header(r, "Referrer-Policy", "no-referrer"))
    {
        return NGX_ERROR;
    }

    if (policy->header
        && !ngx_http_cos_add_header(r, policy->header, policy->value))
    {
        return NGX_ERROR;
    }

    if (page == NGX_HTTP_COS_DATA || page == NGX_HTTP_COS_ERROR) {
        return NGX_OK;
    }

    if (!ngx_http_cos_add_header(r, "X-DNS-Prefetch-Control", "off")
        || !ngx_http_cos_add_header(r, "Permissions-Policy",
                                    ngx_http_cos_permissions))
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_build_csp(ngx_http_cos_ctx_t          *ctx,
                       const ngx_http_cos_policy_t *policy, ngx_str_t *csp)
{
    ngx_str_t                path, urls[NGX_HTTP_COS_SOURCES];
    ngx_uint_t               i;
    ngx_pool_t              *pool;
    ngx_http_cos_loc_conf_t *lcf;

    pool = ctx->request->pool;
    lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);

    for (i = 0; i < NGX_HTTP_COS_SOURCES && policy->sources[i]; i++) {

        if (policy->sources[i][0] == '\0') {
            urls[i] = ngx_http_cos_lookout_source();
            continue;
        }

        /* a policy cannot name an IPv6 address, or a host with "_" in it */

        if (!ctx->origin_fits_csp) {
            ngx_str_set(&urls[i], "'self'");
            continue;
        }

        path.data = (u_char *) policy->sources[i];
        path.len = ngx_strlen(path.data);

        if (ngx_http_cos_format(pool, &urls[i], "%V%V%V", &ctx->origin,
                                &lcf->base, &path)
            != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    return ngx_http_cos_format(pool, csp, policy->csp, &urls[0], &urls[1],
                               &urls[2], &urls[3], &urls[4], &urls[5], &urls[6],
                               &urls[7], &urls[8], &urls[9]);
}
