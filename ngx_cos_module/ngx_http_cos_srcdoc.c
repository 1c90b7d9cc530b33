/*
 * The body under "cos_frame": the page as the "srcdoc" of a frame.
 *
 *     input -> (inflate) -> "page" -> (iconv) -> escape -> output buffers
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

/* enough for any character reference, or for the tail */
#define NGX_HTTP_COS_ESCAPE_MAX 16


struct ngx_http_cos_srcdoc_s {
    ngx_http_request_t *request;

    ngx_chain_t *in;
    ngx_chain_t *free;
    ngx_chain_t *busy;
    ngx_uint_t   buffers;

    z_stream  *zstream;
    ngx_buf_t *page;

    ngx_str_t charset;
    iconv_t   utf16; /* NULL if the page's bytes are left to the browser */

    unsigned as_text:1;
    unsigned inflating:1; /* in the middle of a gzip member */
    unsigned flush:1;
    unsigned last:1; /* all input has been read */
    unsigned begun:1;
    unsigned done:1;
};


static ngx_int_t  ngx_http_cos_srcdoc_next(ngx_http_cos_srcdoc_t *sd,
                                           ngx_chain_t          **out);
static ngx_int_t  ngx_http_cos_srcdoc_fill(ngx_http_cos_srcdoc_t *sd,
                                           ngx_buf_t             *b);
static ngx_int_t  ngx_http_cos_srcdoc_read(ngx_http_cos_srcdoc_t *sd);
static ngx_int_t  ngx_http_cos_srcdoc_inflate(ngx_http_cos_srcdoc_t *sd,
                                              ngx_buf_t             *b);
static ngx_int_t  ngx_http_cos_srcdoc_begin(ngx_http_cos_srcdoc_t *sd,
                                            ngx_buf_t             *b);
static ngx_int_t  ngx_http_cos_srcdoc_open_utf16(ngx_http_cos_srcdoc_t *sd,
                                                 const char            *name);
static ngx_str_t  ngx_http_cos_declared_charset(ngx_buf_t *page);
static ngx_uint_t ngx_http_cos_skip(ngx_buf_t *page, const char *bytes);
static void ngx_http_cos_srcdoc_escape(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b);
static void ngx_http_cos_srcdoc_escape_utf16(ngx_http_cos_srcdoc_t *sd,
                                             ngx_buf_t             *b);
static u_char *ngx_http_cos_escape_byte(u_char *p, u_char c);
static void    ngx_http_cos_srcdoc_cleanup(void *data);
static void    ngx_http_cos_srcdoc_close_utf16(void *data);


/*
 * The scripts are courtesies, not guards.  They give the tab the page's title
 * and the page the keyboard.  In a srcdoc a link to "#x" would be a navigation,
 * and one that is blocked puts the browser's error in the place of the page.
 */

static const char ngx_http_cos_srcdoc_head[] =
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<style>\n"
    "iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0 }"
    "\n</style>\n"
    "<script>\n"
    "onmessage = (event) => {\n"
    "  if (event.source !== frames[0] || !event.data?.cosTitle) return;\n"
    "  document.title = event.data.cosTitle;\n"
    "};\n"
    "onload = () => top === self && frames[0].focus();\n"
    "</script>\n"
    "<iframe title=\"Page\" sandbox=\"" NGX_HTTP_COS_SANDBOX_FLAGS "\" "
    "srcdoc=\"&lt;meta http-equiv=x-dns-prefetch-control content=off&gt;"
    "&lt;script&gt;"
    "addEventListener('load', function () {"
    " parent.postMessage({ cosTitle: document.title }, '*'); });"
    "addEventListener('submit', function (event) {"
    " if (event.target.method !== 'dialog') event.preventDefault(); });"
    "addEventListener('click', function (event) {"
    " const href = event.target.closest?.('a, area')?.getAttribute('href');"
    " if (event.defaultPrevented || href == null) return;"
    " if (href.startsWith('javascript:')) return;"
    " event.preventDefault();"
    " if (href.startsWith('#')) location.hash = href; });"
    "&lt;/script&gt;";

static const char ngx_http_cos_srcdoc_tail[] = "\"></iframe>\n";


ngx_http_cos_srcdoc_t *
ngx_http_cos_srcdoc_create(ngx_http_request_t *r, ngx_str_t *charset,
                           ngx_uint_t gzipped, ngx_uint_t as_text)
{
    ngx_pool_cleanup_t    *cln;
    ngx_http_cos_srcdoc_t *sd;

    sd = ngx_pcalloc(r->pool, sizeof(ngx_http_cos_srcdoc_t));
    if (sd == NULL) {
        return NULL;
    }

    sd->request = r;
    sd->charset = *charset;
    sd->as_text = as_text;

    sd->page = ngx_create_temp_buf(r->pool, NGX_HTTP_COS_PAGE_SIZE);
    if (sd->page == NULL) {
        return NULL;
    }

    if (!gzipped) {
        return sd;
    }

    cln = ngx_pool_cleanup_add(r->pool, sizeof(z_stream));
    if (cln == NULL) {
        return NULL;
    }

    sd->zstream = cln->data;
    ngx_memzero(sd->zstream, sizeof(z_stream));

    if (inflateInit2(sd->zstream, MAX_WBITS + 16) != Z_OK) {
        return NULL;
    }

    cln->handler = ngx_http_cos_srcdoc_cleanup;

    return sd;
}


ngx_int_t
ngx_http_cos_srcdoc_send(ngx_http_cos_srcdoc_t *sd, ngx_chain_t *in,
                         ngx_http_output_body_filter_pt next)
{
    ngx_int_t           rc;
    ngx_uint_t          called;
    ngx_chain_t        *out;
    ngx_http_request_t *r;

    r = sd->request;

    if (ngx_chain_add_copy(r->pool, &sd->in, in) != NGX_OK) {
        return NGX_ERROR;
    }

    rc = NGX_OK;
    out = NULL;

    for (called = 0; /* void */; called = 1) {
        ngx_chain_update_chains(r->pool, &sd->free, &sd->busy, &out,
                                (ngx_buf_tag_t) ngx_http_cos_srcdoc_head);

        if (ngx_http_cos_srcdoc_next(sd, &out) != NGX_OK) {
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
ngx_http_cos_srcdoc_next(ngx_http_cos_srcdoc_t *sd, ngx_chain_t **out)
{
    ngx_buf_t  *b;
    ngx_pool_t *pool;

    pool = sd->request->pool;

    if (sd->done || (!sd->free && sd->buffers == NGX_HTTP_COS_OUT_COUNT)) {
        return NGX_OK;
    }

    if (sd->free == NULL) {
        sd->free = ngx_alloc_chain_link(pool);
        b = ngx_create_temp_buf(pool, NGX_HTTP_COS_OUT_SIZE);

        if (sd->free == NULL || b == NULL) {
            return NGX_ERROR;
        }

        b->tag = (ngx_buf_tag_t) ngx_http_cos_srcdoc_head;

        /* so that the write filter does not sit on a small one */
        b->recycled = 1;

        sd->free->buf = b;
        sd->free->next = NULL;
        sd->buffers++;
    }

    b = sd->free->buf;

    if (ngx_http_cos_srcdoc_fill(sd, b) != NGX_OK) {
        return NGX_ERROR;
    }

    if (b->last > b->pos) {
        b->flush = sd->flush;
        b->last_buf = sd->done;

        sd->flush = sd->flush && (sd->in || sd->page->last > sd->page->pos);

        *out = sd->free;
        sd->free = sd->free->next;
        (*out)->next = NULL;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_srcdoc_fill(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b)
{
    u_char    *before;
    ngx_buf_t *page;

    page = sd->page;

    do {
        if (ngx_http_cos_srcdoc_read(sd) != NGX_OK) {
            return NGX_ERROR;
        }

        if (!sd->begun) {
            if (page->last - page->pos < NGX_HTTP_COS_PRESCAN && !sd->last) {
                return NGX_OK;
            }

            if (ngx_http_cos_srcdoc_begin(sd, b) != NGX_OK) {
                return NGX_ERROR;
            }
        }

        before = page->pos;

        if (sd->utf16) {
            ngx_http_cos_srcdoc_escape_utf16(sd, b);

        } else {
            ngx_http_cos_srcdoc_escape(sd, b);
        }

    } while (page->pos != before);

    /* with this much room, no more than part of a UTF-16 character is left */

    if (sd->last && b->end - b->last >= NGX_HTTP_COS_ESCAPE_MAX) {
        b->last = ngx_sprintf(b->last, "%s", ngx_http_cos_srcdoc_tail);
        sd->done = 1;
    }

    return NGX_OK;
}


/* Tops up "page" from the input. */

static ngx_int_t
ngx_http_cos_srcdoc_read(ngx_http_cos_srcdoc_t *sd)
{
    size_t       n;
    ngx_buf_t   *b, *page;
    ngx_log_t   *log;
    ngx_chain_t *cl;

    page = sd->page;
    log = sd->request->connection->log;

    page->last = ngx_movemem(page->start, page->pos, page->last - page->pos);
    page->pos = page->start;

    while (sd->in && !sd->last) {
        b = sd->in->buf;

        if (!ngx_buf_in_memory(b) && ngx_buf_size(b)) {
            ngx_log_error(NGX_LOG_ALERT, log, 0,
                          "\"cos_frame\" got a buffer that is not in memory");
            return NGX_ERROR;
        }

        if (sd->zstream) {
            if (ngx_http_cos_srcdoc_inflate(sd, b) != NGX_OK) {
                return NGX_ERROR;
            }

        } else if (ngx_buf_size(b)) {
            n = ngx_min(b->last - b->pos, page->end - page->last);
            page->last = ngx_cpymem(page->last, b->pos, n);
            b->pos += n;
        }

        /* zlib may hold output even when it has taken all the input */

        if (ngx_buf_size(b) || (sd->inflating && page->last == page->end)) {
            break;
        }

        if (b->last_buf && sd->inflating) {
            ngx_log_error(NGX_LOG_ERR, log, 0,
                          "\"cos_frame\" got a gzipped page that ends early");
            return NGX_ERROR;
        }

        sd->last = b->last_buf;
        sd->flush |= b->flush;

        cl = sd->in;
        sd->in = cl->next;
        ngx_free_chain(sd->request->pool, cl);
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_srcdoc_inflate(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b)
{
    int        rc;
    z_stream  *z;
    ngx_buf_t *page;

    z = sd->zstream;
    page = sd->page;

    while (page->last < page->end && (sd->inflating || ngx_buf_size(b))) {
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

        sd->inflating = (rc == Z_OK);

        if (rc != Z_OK && (rc != Z_STREAM_END || inflateReset(z) != Z_OK)) {
            ngx_log_error(NGX_LOG_ERR, sd->request->connection->log, 0,
                          "\"cos_frame\" got a gzipped page that is damaged");
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


/*
 * A srcdoc is decoded with the page around it, so ours takes the charset that
 * a browser would have chosen for this one.  UTF-16 is converted instead, as a
 * <meta> cannot name it.
 */

static ngx_int_t
ngx_http_cos_srcdoc_begin(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b)
{
    size_t    i;
    ngx_int_t rc;
    ngx_str_t charset, declared = ngx_null_string;

    static const char *little[] = { "utf-16", "utf-16le", NULL };
    static const char *big[] = { "utf-16be", NULL };

    charset = sd->charset;

    if (ngx_http_cos_skip(sd->page, "\xef\xbb\xbf")) {
        b->last = ngx_cpymem(b->last, "\xef\xbb\xbf", 3);
        ngx_str_null(&charset);

    } else if (ngx_http_cos_skip(sd->page, "\xfe\xff")) {
        ngx_str_set(&charset, "utf-16be");

    } else if (ngx_http_cos_skip(sd->page, "\xff\xfe")) {
        ngx_str_set(&charset, "utf-16le");

    } else if (charset.len == 0) {
        declared = ngx_http_cos_declared_charset(sd->page);
    }

    rc = NGX_OK;

    if (ngx_http_cos_is_one_of(&charset, little)) {
        rc = ngx_http_cos_srcdoc_open_utf16(sd, "UTF-16LE");

    } else if (ngx_http_cos_is_one_of(&charset, big)) {
        rc = ngx_http_cos_srcdoc_open_utf16(sd, "UTF-16BE");

    } else if (declared.len) {
        charset = declared;
    }

    if (rc != NGX_OK) {
        return NGX_ERROR;
    }

    b->last = ngx_sprintf(b->last, "<!doctype html>\n");

    if (charset.len && charset.len <= NGX_HTTP_COS_CHARSET_MAX && !sd->utf16) {
        b->last = ngx_sprintf(b->last, "<meta charset=\"");

        for (i = 0; i < charset.len; i++) {
            b->last = ngx_http_cos_escape_byte(b->last, charset.data[i]);
        }

        b->last = ngx_sprintf(b->last, "\">\n");
    }

    b->last = ngx_sprintf(b->last, "%s%s", ngx_http_cos_srcdoc_head,
                          sd->as_text ? "&lt;plaintext&gt;" : "");

    sd->begun = 1;

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_srcdoc_open_utf16(ngx_http_cos_srcdoc_t *sd, const char *name)
{
    ngx_pool_cleanup_t *cln;

    cln = ngx_pool_cleanup_add(sd->request->pool, 0);
    if (cln == NULL) {
        return NGX_ERROR;
    }

    cln->data = iconv_open("WCHAR_T", name);

    if (cln->data == (iconv_t) -1) {
        ngx_log_error(NGX_LOG_ERR, sd->request->connection->log, ngx_errno,
                      "iconv_open(\"%s\") failed", name);
        return NGX_ERROR;
    }

    cln->handler = ngx_http_cos_srcdoc_close_utf16;
    sd->utf16 = cln->data;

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

    for (p += 7; p < last && ngx_strchr(" \t=\"'", *p); p++) {
        /* void */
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


static void
ngx_http_cos_srcdoc_escape(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b)
{
    u_char *p, *dst;

    dst = b->last;

    for (p = sd->page->pos;
         p < sd->page->last && b->end - dst >= NGX_HTTP_COS_ESCAPE_MAX; p++)
    {
        dst = ngx_http_cos_escape_byte(dst, *p);
    }

    sd->page->pos = p;
    b->last = dst;
}


static void
ngx_http_cos_srcdoc_escape_utf16(ngx_http_cos_srcdoc_t *sd, ngx_buf_t *b)
{
    char      *out;
    size_t     left, unfilled;
    wchar_t    c;
    ngx_buf_t *page;

    page = sd->page;

    while (page->pos < page->last
           && b->end - b->last >= NGX_HTTP_COS_ESCAPE_MAX) {
        left = page->last - page->pos;
        out = (char *) &c;
        unfilled = sizeof(wchar_t);

        (void) iconv(sd->utf16, (char **) &page->pos, &left, &out, &unfilled);

        if (unfilled && ngx_errno != NGX_EILSEQ) {
            return; /* the rest of the character is yet to be read */
        }

        if (unfilled) {
            c = 0xfffd;
            page->pos += 2;
        }

        b->last = c > 0x7f ? ngx_sprintf(b->last, "&#%uD;", (uint32_t) c)
                           : ngx_http_cos_escape_byte(b->last, (u_char) c);
    }
}


/*
 * Only the quote could end the attribute.  Without the rest, no decoder finds
 * markup here: UTF-16 needs null bytes for it, and ISO-2022 an escape.
 */

static u_char *
ngx_http_cos_escape_byte(u_char *p, u_char c)
{
    switch (c) {

    case '"':
        return ngx_cpymem(p, "&quot;", 6);

    case '&':
        return ngx_cpymem(p, "&amp;", 5);

    case '<':
        return ngx_cpymem(p, "&lt;", 4);

    case '>':
        return ngx_cpymem(p, "&gt;", 4);

    case '\0':
        return ngx_cpymem(p, "&#0;", 4);

    case 0x1b:
        return ngx_cpymem(p, "&#27;", 5);
    }

    *p++ = c;

    return p;
}


static void
ngx_http_cos_srcdoc_cleanup(void *data)
{
    inflateEnd(data);
}


static void
ngx_http_cos_srcdoc_close_utf16(void *data)
{
    iconv_close(data);
}
