/* Finding request headers and adding response headers, on any nginx. */

#include "ngx_http_cos.h"


typedef struct {
    ngx_list_part_t *part;
    ngx_uint_t       index;
} ngx_http_cos_cursor_t;


static ngx_str_t *ngx_http_cos_next_header(ngx_http_cos_cursor_t *cursor,
                                           const char            *name);


ngx_uint_t
ngx_http_cos_find_header(ngx_http_request_t *r, const char *name,
                         ngx_str_t **value)
{
    ngx_uint_t            n;
    ngx_http_cos_cursor_t cursor = { &r->headers_in.headers.part, 0 };

    *value = ngx_http_cos_next_header(&cursor, name);

    if (*value == NULL) {
        return 0;
    }

    for (n = 1; ngx_http_cos_next_header(&cursor, name); n++) {
        /* void */
    }

    return n;
}


ngx_uint_t
ngx_http_cos_header_has(ngx_http_request_t *r, const char *name,
                        const char *token)
{
    size_t                len;
    u_char               *p, *start, *last;
    ngx_str_t            *value;
    ngx_http_cos_cursor_t cursor = { &r->headers_in.headers.part, 0 };

    len = ngx_strlen(token);

    while ((value = ngx_http_cos_next_header(&cursor, name)) != NULL) {
        last = value->data + value->len;

        for (p = value->data; p < last; p++) {
            start = p;

            while (p < last && ngx_strchr(" \t,;", *p) == NULL) {
                p++;
            }

            if ((size_t) (p - start) == len
                && ngx_strncasecmp(start, (u_char *) token, len) == 0)
            {
                return 1;
            }
        }
    }

    return 0;
}


static ngx_str_t *
ngx_http_cos_next_header(ngx_http_cos_cursor_t *cursor, const char *name)
{
    size_t           len;
    ngx_table_elt_t *h;

    len = ngx_strlen(name);

    while (cursor->part) {

        if (cursor->index == cursor->part->nelts) {
            cursor->part = cursor->part->next;
            cursor->index = 0;
            continue;
        }

        h = (ngx_table_elt_t *) cursor->part->elts + cursor->index++;

        if (h->key.len == len
            && ngx_strncasecmp(h->key.data, (u_char *) name, len) == 0)
        {
            return &h->value;
        }
    }

    return NULL;
}


ngx_uint_t
ngx_http_cos_is_one_of(ngx_str_t *text, const char **list)
{
    for (/* void */; *list; list++) {
        if (text->len == ngx_strlen(*list)
            && ngx_strncasecmp(text->data, (u_char *) *list, text->len) == 0)
        {
            return 1;
        }
    }

    return 0;
}


ngx_table_elt_t *
ngx_http_cos_push_header(ngx_http_request_t *r, ngx_str_t *name,
                         ngx_str_t *value)
{
    ngx_table_elt_t *h;

    h = ngx_list_push(&r->headers_out.headers);
    if (h == NULL) {
        return NULL;
    }

    /* this also clears "next", which came with nginx 1.23 */

    ngx_memzero(h, sizeof(ngx_table_elt_t));

    h->hash = 1;
    h->key = *name;
    h->value = *value;

    return h;
}


ngx_table_elt_t *
ngx_http_cos_add_header(ngx_http_request_t *r, const char *name,
                        const char *value)
{
    ngx_str_t k = { ngx_strlen(name), (u_char *) name };
    ngx_str_t v = { ngx_strlen(value), (u_char *) value };

    return ngx_http_cos_push_header(r, &k, &v);
}
