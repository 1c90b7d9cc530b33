
#include "ngx_cos_wire.h"


static ngx_int_t ngx_cos_item_take(ngx_str_t *items, ngx_str_t *item);
static void      ngx_cos_item_put(ngx_cos_buffer_t *out, const void *data,
                                  size_t len);


uint32_t
ngx_cos_read_uint32(const u_char *p)
{
    return (uint32_t) p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3];
}


u_char *
ngx_cos_write_uint32(u_char *p, uint32_t n)
{
    *p++ = (u_char) (n >> 24);
    *p++ = (u_char) (n >> 16);
    *p++ = (u_char) (n >> 8);
    *p++ = (u_char) n;

    return p;
}


ngx_int_t
ngx_cos_frame_take(ngx_cos_buffer_t *in, ngx_cos_frame_t *frame)
{
    size_t len;

    if (ngx_cos_buffer_size(in) < FRAME_HEADER_SIZE) {
        return NGX_AGAIN;
    }

    len = ngx_cos_read_uint32(in->pos);

    if (len > LINK_FRAME_MAX) {
        return NGX_ERROR;
    }

    if (ngx_cos_buffer_size(in) < FRAME_HEADER_SIZE + len) {
        return NGX_AGAIN;
    }

    frame->type = in->pos[4];
    frame->channel = ngx_cos_read_uint32(in->pos + 5);
    frame->payload.data = in->pos + FRAME_HEADER_SIZE;
    frame->payload.len = len;

    in->pos += FRAME_HEADER_SIZE + len;

    return NGX_OK;
}


void
ngx_cos_frame_put(ngx_cos_buffer_t *out, ngx_uint_t type, uint32_t channel,
                  const u_char *payload, size_t len)
{
    u_char *p;

    p = ngx_cos_buffer_reserve(out, FRAME_HEADER_SIZE + len);
    if (p == NULL) {
        return;
    }

    p = ngx_cos_write_uint32(p, (uint32_t) len);
    *p++ = (u_char) type;
    p = ngx_cos_write_uint32(p, channel);

    out->last = len ? ngx_cpymem(p, payload, len) : p;
}


ngx_int_t
ngx_cos_field_take(ngx_str_t *fields, ngx_str_t *name, ngx_str_t *value)
{
    if (fields->len == 0) {
        return NGX_DONE;
    }

    if (ngx_cos_item_take(fields, name) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_cos_item_take(fields, value);
}


static ngx_int_t
ngx_cos_item_take(ngx_str_t *items, ngx_str_t *item)
{
    if (items->len < 4) {
        return NGX_ERROR;
    }

    item->len = ngx_cos_read_uint32(items->data);
    item->data = items->data + 4;

    if (item->len > items->len - 4) {
        return NGX_ERROR;
    }

    items->data += 4 + item->len;
    items->len -= 4 + item->len;

    return NGX_OK;
}


void
ngx_cos_field_put(ngx_cos_buffer_t *out, const char *name,
                  const ngx_str_t *value)
{
    ngx_cos_item_put(out, name, ngx_strlen(name));
    ngx_cos_item_put(out, value->data, value->len);
}


void
ngx_cos_field_put_header(ngx_cos_buffer_t *out, ngx_table_elt_t *h)
{
    size_t  len;
    u_char *p;

    len = sizeof("header:") - 1 + h->key.len;

    p = ngx_cos_buffer_reserve(out, 4 + len);
    if (p == NULL) {
        return;
    }

    p = ngx_cos_write_uint32(p, (uint32_t) len);
    p = ngx_cpymem(p, "header:", sizeof("header:") - 1);
    ngx_strlow(p, h->key.data, h->key.len);

    out->last = p + h->key.len;

    ngx_cos_item_put(out, h->value.data, h->value.len);
}


static void
ngx_cos_item_put(ngx_cos_buffer_t *out, const void *data, size_t len)
{
    u_char size[4];

    ngx_cos_write_uint32(size, (uint32_t) len);

    ngx_cos_buffer_append(out, size, sizeof(size));
    ngx_cos_buffer_append(out, data, len);
}
