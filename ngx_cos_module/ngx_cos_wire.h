/* The frames and fields of docs/protocol.md.  No I/O. */

#ifndef NGX_COS_WIRE_H_INCLUDED_
#define NGX_COS_WIRE_H_INCLUDED_


#include "base/protocol.h"
#include "ngx_cos_buffer.h"


typedef struct {
    ngx_uint_t type;
    uint32_t   channel;
    ngx_str_t  payload;
} ngx_cos_frame_t;


#define ngx_cos_str_is(s, text)                                                \
    ((s)->len == sizeof(text) - 1                                              \
     && ngx_memcmp((s)->data, text, sizeof(text) - 1) == 0)


uint32_t ngx_cos_read_uint32(const u_char *p);
u_char  *ngx_cos_write_uint32(u_char *p, uint32_t n);

/*
 * NGX_OK     the frame points into "in", and is valid until that is written to
 * NGX_AGAIN  nothing was consumed
 * NGX_ERROR  declared longer than the link allows
 */

ngx_int_t ngx_cos_frame_take(ngx_cos_buffer_t *in, ngx_cos_frame_t *frame);

void ngx_cos_frame_put(ngx_cos_buffer_t *out, ngx_uint_t type, uint32_t channel,
                       const u_char *payload, size_t len);

/* NGX_OK; NGX_DONE at the end; NGX_ERROR if the field is cut short. */

ngx_int_t ngx_cos_field_take(ngx_str_t *fields, ngx_str_t *name,
                             ngx_str_t *value);

void ngx_cos_field_put(ngx_cos_buffer_t *out, const char *name,
                       const ngx_str_t *value);
void ngx_cos_field_put_header(ngx_cos_buffer_t *out, ngx_table_elt_t *h);


#endif /* NGX_COS_WIRE_H_INCLUDED_ */
