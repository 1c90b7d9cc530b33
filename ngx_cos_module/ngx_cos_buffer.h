/*
 * A queue of bytes on the heap: pools cannot give memory back, and sockets
 * live for days.  Zeros are an empty queue.  If memory runs out "failed" is
 * set and later writes do nothing, so that a writer checks once, at the end.
 */

#ifndef NGX_COS_BUFFER_H_INCLUDED_
#define NGX_COS_BUFFER_H_INCLUDED_


#include <ngx_config.h>
#include <ngx_core.h>


typedef struct {
    u_char    *start;
    u_char    *pos;
    u_char    *last;
    u_char    *end;
    ngx_uint_t failed; /* unsigned  failed:1; */
} ngx_cos_buffer_t;


#define ngx_cos_buffer_size(b) ((size_t) ((b)->last - (b)->pos))


/* Makes room at b->last, which it returns, or NULL.  May move the contents. */

u_char *ngx_cos_buffer_reserve(ngx_cos_buffer_t *b, size_t size);

void ngx_cos_buffer_append(ngx_cos_buffer_t *b, const void *data, size_t size);

/* Drops the contents.  The queue can be used again, unless it has failed. */

void ngx_cos_buffer_free(ngx_cos_buffer_t *b);


#endif /* NGX_COS_BUFFER_H_INCLUDED_ */
