/*
 * The body of a confined page: our own page, which ends with <plaintext>, and
 * then the page's text.  No text can end that element, so none is escaped.
 *
 *     input -> (inflate) -> "page" -> (iconv) -> output buffers
 *
 * A response takes a fixed amount of memory.  When all output buffers are with
 * the client, input is left unread, which holds back whoever supplies it.
 */

#include "ngx_http_cos_sandbox.h"

#include <iconv.h>
#include <zlib.h>


#define NGX_HTTP_COS_PAGE_SIZE 4096
#define NGX_HTTP_COS_OUT_SIZE  16384
#define NGX_HTTP_COS_OUT_COUNT 4

/* how far into a page a browser looks for its charset */
#define NGX_HTTP_COS_PRESCAN 1024

#define NGX_HTTP_COS_CHARSET_MAX 40

/* the longest character of UTF-8 */
#define NGX_HTTP_COS_CHAR_MAX 4


struct ngx_http_cos_carrier_s {
    ngx_http_request_t *request;

    ngx_chain_t *in;
    ngx_chain_t *free;
    ngx_chain_t *busy;
    ngx_uint_t   buffers;

    z_stream  *zstream;
    ngx_buf_t *page;

    ngx_http_cos_cargo_t cargo;

    ngx_str_t head;  /* what is unsent of our page */
    iconv_t   utf16; /* NULL if the page's bytes are left to the browser */

    unsigned inflating:1; /* in the middle of a gzip member */
    unsigned flush:1;
    unsigned last:1; /* all input has been read */
    unsigned begun:1;
    unsigned done:1;
};


static ngx_int_t  ngx_http_cos_carrier_next(ngx_http_cos_carrier_t *cr,
                                            ngx_chain_t           **out);
static ngx_int_t  ngx_http_cos_carrier_fill(ngx_http_cos_carrier_t *cr,
                                            ngx_buf_t              *b);
static ngx_int_t  ngx_http_cos_carrier_read(ngx_http_cos_carrier_t *cr);
static ngx_int_t  ngx_http_cos_carrier_inflate(ngx_http_cos_carrier_t *cr,
                                               ngx_buf_t              *b);
static ngx_int_t  ngx_http_cos_carrier_begin(ngx_http_cos_carrier_t *cr);
static ngx_int_t  ngx_http_cos_carrier_open_utf16(ngx_http_cos_carrier_t *cr,
                                                  const char             *name);
static ngx_str_t  ngx_http_cos_declared_charset(ngx_buf_t *page);
static ngx_uint_t ngx_http_cos_skip(ngx_buf_t *page, const char *bytes);
static size_t     ngx_http_cos_fit(ngx_buf_t *b, u_char *p, size_t size);
static void       ngx_http_cos_carrier_convert(ngx_http_cos_carrier_t *cr,
                                               ngx_buf_t              *b);
static void       ngx_http_cos_carrier_cleanup(void *data);
static void       ngx_http_cos_carrier_close_utf16(void *data);


ngx_http_cos_carrier_t *
ngx_http_cos_carrier_create(ngx_http_request_t *r, ngx_http_cos_cargo_t *cargo)
{
    ngx_pool_cleanup_t     *cln;
    ngx_http_cos_carrier_t *cr;

    cr = ngx_pcalloc(r->pool, sizeof(ngx_http_cos_carrier_t));
    if (cr == NULL) {
        return NULL;
    }

    cr->request = r;
    cr->cargo = *cargo;

    cr->page = ngx_create_temp_buf(r->pool, NGX_HTTP_COS_PAGE_SIZE);
    if (cr->page == NULL) {
        return NULL;
    }

    if (!cargo->gzipped) {
        return cr;
    }

    cln = ngx_pool_cleanup_add(r->pool, sizeof(z_stream));
    if (cln == NULL) {
        return NULL;
    }

    cr->zstream = cln->data;
    ngx_memzero(cr->zstream, sizeof(z_stream));

    if (inflateInit2(cr->zstream, MAX_WBITS + 16) != Z_OK) {
        return NULL;
    }

    cln->handler = ngx_http_cos_carrier_cleanup;

    return cr;
}


ngx_int_t
ngx_http_cos_carrier_send(ngx_http_cos_carrier_t *cr, ngx_chain_t *in,
                          ngx_http_output_body_filter_pt next)
{
    ngx_int_t           rc;
    ngx_uint_t          called;
    ngx_chain_t        *out;
    ngx_http_request_t *r;

    r = cr->request;

    if (ngx_chain_add_copy(r->pool, &cr->in, in) != NGX_OK) {
        return NGX_ERROR;
    }

    rc = NGX_OK;
    out = NULL;

    for (called = 0; /* void */; called = 1) {
        ngx_chain_update_chains(
            r->pool, &cr->free, &cr->busy, &out,
            (ngx_buf_tag_t) &ngx_http_cos_sandbox_filter_module);

        if (ngx_http_cos_carrier_next(cr, &out) != NGX_OK) {
            return NGX_ERROR;
        }

        /* with nothing new, one call still moves on what is waiting */

        if (out == NULL && (called || !r->connection->buffered)) {
            return rc;
        }

        rc = next(r, out);
        if (rc == NGX_ERROR) {
            return NGX_ERROR;
        }
    }
}


/* Leaves "out" NULL if there is nothing to send, or no buffer for it. */

static ngx_int_t
ngx_http_cos_carrier_next(ngx_http_cos_carrier_t *cr, ngx_chain_t **out)
{
    ngx_buf_t  *b;
    ngx_pool_t *pool;

    pool = cr->request->pool;

    if (cr->done || (!cr->free && cr->buffers == NGX_HTTP_COS_OUT_COUNT)) {
        return NGX_OK;
    }

    if (cr->free == NULL) {
        cr->free = ngx_alloc_chain_link(pool);
        b = ngx_create_temp_buf(pool, NGX_HTTP_COS_OUT_SIZE);

        if (cr->free == NULL || b == NULL) {
            return NGX_ERROR;
        }

        b->tag = (ngx_buf_tag_t) &ngx_http_cos_sandbox_filter_module;

        /* so that the write filter does not sit on a small one */
        b->recycled = 1;

        cr->free->buf = b;
        cr->free->next = NULL;
        cr->buffers++;
    }

    b = cr->free->buf;

    if (ngx_http_cos_carrier_fill(cr, b) != NGX_OK) {
        return NGX_ERROR;
    }

    if (b->last > b->pos || cr->done) {
        b->temporary = (b->last > b->pos);
        b->flush = cr->flush;
        b->last_buf = cr->done;

        cr->flush =
            cr->flush
            && (cr->in || cr->head.len || cr->page->last > cr->page->pos);

        *out = cr->free;
        cr->free = cr->free->next;
        (*out)->next = NULL;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_carrier_fill(ngx_http_cos_carrier_t *cr, ngx_buf_t *b)
{
    size_t     n;
    u_char    *before;
    ngx_buf_t *page;

    page = cr->page;

    do {
        if (ngx_http_cos_carrier_read(cr) != NGX_OK) {
            return NGX_ERROR;
        }

        if (!cr->begun) {
            if (page->last - page->pos < NGX_HTTP_COS_PRESCAN && !cr->last) {
                return NGX_OK;
            }

            if (ngx_http_cos_carrier_begin(cr) != NGX_OK) {
                return NGX_ERROR;
            }
        }

        n = ngx_http_cos_fit(b, cr->head.data, cr->head.len);

        cr->head.data += n;
        cr->head.len -= n;

        before = page->pos;

        if (cr->utf16) {
            ngx_http_cos_carrier_convert(cr, b);

        } else {
            page->pos += ngx_http_cos_fit(b, page->pos, page->last - page->pos);
        }

    } while (page->pos != before);

    /* with this much room, no more than part of a UTF-16 character is left */

    cr->done = cr->last && b->end - b->last >= NGX_HTTP_COS_CHAR_MAX;

    return NGX_OK;
}


/* Tops up "page" from the input. */

static ngx_int_t
ngx_http_cos_carrier_read(ngx_http_cos_carrier_t *cr)
{
    ngx_buf_t   *b, *page;
    ngx_log_t   *log;
    ngx_chain_t *cl;

    page = cr->page;
    log = cr->request->connection->log;

    page->last = ngx_movemem(page->start, page->pos, page->last - page->pos);
    page->pos = page->start;

    while (cr->in && !cr->last) {
        b = cr->in->buf;

        if (cr->cargo.empty) {
            b->pos = b->last;
            b->file_pos = b->file_last;
        }

        if (!ngx_buf_in_memory(b) && ngx_buf_size(b)) {
            ngx_log_error(NGX_LOG_ALERT, log, 0,
                          "a confined page has a buffer that is not in memory");
            return NGX_ERROR;
        }

        if (cr->zstream) {
            if (ngx_http_cos_carrier_inflate(cr, b) != NGX_OK) {
                return NGX_ERROR;
            }

        } else if (ngx_buf_size(b)) {
            b->pos += ngx_http_cos_fit(page, b->pos, b->last - b->pos);
        }

        /* zlib may hold output even when it has taken all the input */

        if (ngx_buf_size(b) || (cr->inflating && page->last == page->end)) {
            break;
        }

        if (b->last_buf && cr->inflating) {
            ngx_log_error(NGX_LOG_ERR, log, 0,
                          "the gzip of a confined page ends early");
            return NGX_ERROR;
        }

        cr->last = b->last_buf;
        cr->flush |= b->flush;

        cl = cr->in;
        cr->in = cl->next;
        ngx_free_chain(cr->request->pool, cl);
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_carrier_inflate(ngx_http_cos_carrier_t *cr, ngx_buf_t *b)
{
    int        rc;
    z_stream  *z;
    ngx_buf_t *page;

    z = cr->zstream;
    page = cr->page;

    while (page->last < page->end && (cr->inflating || ngx_buf_size(b))) {
        z->next_in = b->pos;
        z->avail_in = ngx_min(ngx_buf_size(b), NGX_MAX_INT32_VALUE);
        z->next_out = page->last;
        z->avail_out = page->end - page->last;

        rc = inflate(z, Z_SYNC_FLUSH);

        b->pos = z->next_in;
        page->last = z->next_out;

        if (rc == Z_BUF_ERROR) {
            break;
        }

        cr->inflating = (rc == Z_OK);

        if (rc != Z_OK && (rc != Z_STREAM_END || inflateReset(z) != Z_OK)) {
            ngx_log_error(NGX_LOG_ERR, cr->request->connection->log, 0,
                          "the gzip of a confined page is damaged");
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


/*
 * The text is decoded with the page around it, so ours takes the charset that
 * a browser would have chosen for this one.  UTF-16 is converted instead, as a
 * <meta> cannot name it.
 */

static ngx_int_t
ngx_http_cos_carrier_begin(ngx_http_cos_carrier_t *cr)
{
    ngx_int_t rc;
    ngx_str_t charset, declared = ngx_null_string;

    static ngx_str_t   utf8 = ngx_string("utf-8");
    static const char *little[] = { "utf-16", "utf-16le", NULL };
    static const char *big[] = { "utf-16be", NULL };

    charset = cr->cargo.charset;

    if (ngx_http_cos_skip(cr->page, "\xef\xbb\xbf")) {
        charset = utf8;

    } else if (ngx_http_cos_skip(cr->page, "\xfe\xff")) {
        ngx_str_set(&charset, "utf-16be");

    } else if (ngx_http_cos_skip(cr->page, "\xff\xfe")) {
        ngx_str_set(&charset, "utf-16le");

    } else if (charset.len == 0) {
        declared = ngx_http_cos_declared_charset(cr->page);
    }

    rc = NGX_OK;

    if (ngx_http_cos_is_one_of(&charset, little)) {
        rc = ngx_http_cos_carrier_open_utf16(cr, "UTF-16LE");

    } else if (ngx_http_cos_is_one_of(&charset, big)) {
        rc = ngx_http_cos_carrier_open_utf16(cr, "UTF-16BE");

    } else if (declared.len) {
        charset = declared;
    }

    if (rc != NGX_OK) {
        return NGX_ERROR;
    }

    if (charset.len == 0 || charset.len > NGX_HTTP_COS_CHARSET_MAX || cr->utf16)
    {
        charset = utf8;
    }

    cr->begun = 1;

    /* the second is for a name that the browser does not know */

    return ngx_http_cos_format(
        cr->request->pool, &cr->head,
        "<!doctype html>\n<meta charset=\"%V\">\n<meta charset=\"utf-8\">\n"
        "<html%V>\n%V<plaintext hidden>",
        &charset, &cr->cargo.attributes, &cr->cargo.page);
}


static ngx_int_t
ngx_http_cos_carrier_open_utf16(ngx_http_cos_carrier_t *cr, const char *name)
{
    ngx_pool_cleanup_t *cln;

    cln = ngx_pool_cleanup_add(cr->request->pool, 0);
    if (cln == NULL) {
        return NGX_ERROR;
    }

    cln->data = iconv_open("UTF-8", name);

    if (cln->data == (iconv_t) -1) {
        ngx_log_error(NGX_LOG_ERR, cr->request->connection->log, ngx_errno,
                      "iconv_open(\"%s\") failed", name);
        return NGX_ERROR;
    }

    cln->handler = ngx_http_cos_carrier_close_utf16;
    cr->utf16 = cln->data;

    return NGX_OK;
}


static ngx_str_t
ngx_http_cos_declared_charset(ngx_buf_t *page)
{
    u_char   *p, *last, *end;
    ngx_str_t charset = ngx_null_string;

    p = page->pos;
    last = p + ngx_min(page->last - p, NGX_HTTP_COS_PRESCAN);

    while (charset.len == 0
           && (p = ngx_strlcasestrn(p, last, (u_char *) "<meta", 5 - 1))
           && (end = ngx_strlchr(p, last, '>')))
    {
        charset = ngx_http_cos_find_charset(p, end);
        p = end;
    }

    return charset;
}


ngx_str_t
ngx_http_cos_find_charset(u_char *p, u_char *last)
{
    ngx_str_t charset = ngx_null_string;

    p = ngx_strlcasestrn(p, last, (u_char *) "charset", 7 - 1);
    if (p == NULL) {
        return charset;
    }

    return ngx_http_cos_charset_name(p + 7, last);
}


ngx_str_t
ngx_http_cos_charset_name(u_char *p, u_char *last)
{
    ngx_str_t charset;

    while (p < last && ngx_strchr(" \t=\"'", *p)) {
        p++;
    }

    charset.data = p;

    while (p < last && *p && (isalnum(*p) || ngx_strchr("-_.:", *p))) {
        p++;
    }

    charset.len = p - charset.data;

    return charset;
}


static ngx_uint_t
ngx_http_cos_skip(ngx_buf_t *page, const char *bytes)
{
    size_t len;

    len = ngx_strlen(bytes);

    if ((size_t) (page->last - page->pos) < len
        || ngx_memcmp(page->pos, bytes, len) != 0)
    {
        return 0;
    }

    page->pos += len;

    return 1;
}


/* Appends as much as there is room for, and returns how much that was. */

static size_t
ngx_http_cos_fit(ngx_buf_t *b, u_char *p, size_t size)
{
    size = ngx_min(size, (size_t) (b->end - b->last));
    b->last = ngx_cpymem(b->last, p, size);

    return size;
}


static void
ngx_http_cos_carrier_convert(ngx_http_cos_carrier_t *cr, ngx_buf_t *b)
{
    size_t     left, room;
    ngx_buf_t *page;

    page = cr->page;

    for (;;) {
        left = page->last - page->pos;
        room = b->end - b->last;

        if (iconv(cr->utf16, (char **) &page->pos, &left, (char **) &b->last,
                  &room)
                != (size_t) -1
            || ngx_errno != NGX_EILSEQ || room < NGX_HTTP_COS_CHAR_MAX)
        {
            return;
        }

        b->last = ngx_cpymem(b->last, "\xef\xbf\xbd", 3);
        page->pos += 2;
    }
}


static void
ngx_http_cos_carrier_cleanup(void *data)
{
    inflateEnd(data);
}


static void
ngx_http_cos_carrier_close_utf16(void *data)
{
    iconv_close(data);
}
