
#include "ngx_cos_buffer.h"


/* small enough for malloc()'s per-thread cache */
#define NGX_COS_BUFFER_MIN 1024


u_char *
ngx_cos_buffer_reserve(ngx_cos_buffer_t *b, size_t size)
{
    size_t  used, capacity;
    u_char *p;

    if (b->failed) {
        return NULL;
    }

    if (b->start && (size_t) (b->end - b->last) >= size) {
        return b->last;
    }

    used = ngx_cos_buffer_size(b);
    capacity = b->end - b->start;

    /* moving no more than was consumed keeps the cost linear */

    if (b->start && used + size <= capacity
        && used <= (size_t) (b->pos - b->start)) {
        b->last = ngx_movemem(b->start, b->pos, used);
        b->pos = b->start;

        return b->last;
    }

    capacity = ngx_max(2 * used + size, NGX_COS_BUFFER_MIN);

    p = ngx_alloc(capacity, ngx_cycle->log);
    if (p == NULL) {
        b->failed = 1;
        return NULL;
    }

    if (used) {
        ngx_memcpy(p, b->pos, used);
    }

    ngx_free(b->start);

    b->start = p;
    b->pos = p;
    b->last = p + used;
    b->end = p + capacity;

    return b->last;
}


void
ngx_cos_buffer_append(ngx_cos_buffer_t *b, const void *data, size_t size)
{
    if (size && ngx_cos_buffer_reserve(b, size)) {
        b->last = ngx_cpymem(b->last, data, size);
    }
}


void
ngx_cos_buffer_free(ngx_cos_buffer_t *b)
{
    ngx_free(b->start);

    b->start = NULL;
    b->pos = NULL;
    b->last = NULL;
    b->end = NULL;
}
