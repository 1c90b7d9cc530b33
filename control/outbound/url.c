#include "outbound/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "outbound/libcurl.h"

/* How many times over a chain of proxies and servers might decode a path. */
enum { DECODINGS_MAX = 4 };

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_unreserved(char byte)
{
    return isalnum((unsigned char)byte) || is_one_of(byte, "-._~");
}

/* Takes all that comes before the first of `stops`. */
static struct span take_until(struct span *in, const char *stops)
{
    size_t len = 0;
    while (len < in->len && !is_one_of(in->data[len], stops))
        len++;
    struct span taken = SPAN("");
    span_take(in, len, &taken);
    return taken;
}

/* Takes one byte from `in`, which is not empty. True if it was written as an escape. */
static bool take_byte(struct span *in, char *byte)
{
    const char *at = in->data;
    bool escape = in->len >= 3 && at[0] == '%' && isxdigit((unsigned char)at[1]) &&
                  isxdigit((unsigned char)at[2]);
    *byte = escape ? (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : at[0];
    span_take(in, escape ? 3 : 1, &(struct span){ 0 });
    return escape;
}

static void put_byte(struct buf *out, char byte, bool plain)
{
    if (plain)
        buf_put_char(out, byte);
    else
        buf_printf(out, "%%%02X", (unsigned char)byte);
}

void url_put_encoded(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        put_byte(out, text.data[i], is_unreserved(text.data[i]));
}

void url_put_decoded(struct buf *out, struct span text, bool form)
{
    for (char byte; text.len;) {
        bool escaped = take_byte(&text, &byte);
        buf_put_char(out, form && !escaped && byte == '+' ? ' ' : byte);
    }
}

void url_put_param(struct buf *out, const char *name, const char *value)
{
    if (out->len && out->data[out->len - 1] != '?')
        buf_put_char(out, '&');
    url_put_encoded(out, span_of(name));
    buf_put_char(out, '=');
    url_put_encoded(out, span_of(value));
}

size_t url_find_param(struct span query, const char *name, struct buf *value)
{
    struct buf key = { 0 };
    size_t count = 0;
    do {
        struct span pair = take_until(&query, "&");
        key.len = 0;
        url_put_decoded(&key, take_until(&pair, "="), true);
        if (!span_is(buf_span(&key), name))
            continue;
        span_take_prefix(&pair, "=");
        value->len = 0;
        url_put_decoded(value, pair, true);
        count++;
    } while (span_take_prefix(&query, "&"));
    buf_free(&key);
    return count;
}

static bool has_control(struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return true;
    return false;
}

/* Some servers read overlong UTF-8, or %u002e, as the ASCII that it spells. */
static bool has_disguised_ascii(struct span text)
{
    const unsigned char *at = (const unsigned char *)text.data;
    for (size_t i = 0; i + 1 < text.len; i++)
        if ((at[i] | 1) == 0xc1 || ((at[i] == 0xe0 || at[i] == 0xf0) && at[i + 1] == 0x80) ||
            (text.len - i >= 4 && strncasecmp(text.data + i, "%u00", 4) == 0))
            return true;
    return false;
}

/* Some servers end a segment at any of ";?#", and some drop the spaces at its end. */
static bool has_dot_segment(struct span path)
{
    while (path.len) {
        struct span segment = take_until(&path, "/\\"), name = take_until(&segment, ";?#");
        while (name.len && name.data[name.len - 1] == ' ')
            name.len--;
        if (span_is(name, ".") || span_is(name, ".."))
            return true;
        span_take(&path, 1, &segment);
    }
    return false;
}

static const char *path_problem(struct span path, int decodings)
{
    if (has_control(path))
        return "hold control characters";
    if (has_disguised_ascii(path))
        return "hold malformed escapes";
    if (has_dot_segment(path))
        return "have a \".\" or \"..\" segment, however it is encoded";
    struct buf decoded = { 0 };
    url_put_decoded(&decoded, path, false);
    const char *problem = NULL;
    if (decoded.len < path.len)
        problem = decodings ? path_problem(buf_span(&decoded), decodings - 1)
                            : "be encoded so many times over";
    buf_free(&decoded);
    return problem;
}

bool url_put_path(struct buf *out, struct span path, bool holes, struct fault *fault)
{
    const char *problem = path.len && memchr(path.data, '\\', path.len)
                              ? "hold a backslash"
                              : path_problem(path, DECODINGS_MAX);
    if (problem) {
        fault_set(fault, FAULT_INVALID, "A URL's path cannot %s.", problem);
        return false;
    }
    while (path.len) {
        if (span_take_prefix(&path, "/"))
            buf_put_char(out, '/');
        struct span segment = take_until(&path, "/");
        bool hole = holes && span_is(segment, "{}");
        for (char byte; segment.len;) {
            bool escaped = take_byte(&segment, &byte);
            put_byte(out, byte,
                     hole || is_unreserved(byte) ||
                         (!escaped && is_one_of(byte, "!$&'()*+,;=:@[]")));
        }
    }
    return true;
}

static bool has_scheme(struct span text, const char *scheme)
{
    return text.len >= strlen(scheme) && strncasecmp(text.data, scheme, strlen(scheme)) == 0;
}

bool url_is_web(struct span text)
{
    return has_scheme(text, "http:") || has_scheme(text, "https:");
}

/* libcurl gives each IP address one spelling. */
static bool put_origin(struct buf *out, bool tls, struct span authority, struct fault *fault)
{
    for (size_t i = 0; i < authority.len; i++) {
        if (is_unreserved(authority.data[i]) || is_one_of(authority.data[i], ":[]"))
            continue;
        fault_set(fault, FAULT_INVALID, "%s",
                  memchr(authority.data, '@', authority.len)
                      ? "A URL cannot hold a user name or password."
                      : "A URL's host must be an IP address or an ASCII (xn--) name.");
        return false;
    }
    if (!libcurl_load(fault))
        return false;
    const char *scheme = tls ? "https" : "http";
    char *text = xasprintf("%s://%.*s/", scheme, SPAN_ARGS(authority)), *host = NULL, *port = NULL;
    CURLU *parsed = curl.url();
    CURLUcode code = curl.url_set(parsed, CURLUPART_URL, text, 0);
    code = code ? code : curl.url_get(parsed, CURLUPART_HOST, &host, 0);
    code = code ? code : curl.url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    if (!code && strcmp(port, "0") == 0)
        code = CURLUE_BAD_PORT_NUMBER;
    if (code) {
        fault_set(fault, FAULT_INVALID, "The URL is malformed: %s.", curl.url_strerror(code));
    } else {
        buf_printf(out, "%s://", scheme);
        for (const char *at = host; *at; at++)
            buf_put_char(out, (char)tolower((unsigned char)*at));
        if (strcmp(port, tls ? "443" : "80") != 0)
            buf_printf(out, ":%s", port);
    }
    curl.free(host);
    curl.free(port);
    curl.url_cleanup(parsed);
    free(text);
    return !code;
}

static bool put_url(struct buf *out, struct span text, bool holes, struct fault *fault)
{
    bool tls = has_scheme(text, "https:"), web = url_is_web(text), control = has_control(text);
    take_until(&text, ":");
    web = web && span_take_prefix(&text, "://");
    struct span authority = take_until(&text, "/?#"), path = take_until(&text, "?#");
    if (control || !web || !authority.len) {
        fault_set(fault, FAULT_INVALID, "A URL %s.",
                  control ? "cannot hold control characters"
                          : "must start with https:// or http://, and a host");
        return false;
    }
    if (!put_origin(out, tls, authority, fault) ||
        !url_put_path(out, path.len ? path : SPAN("/"), holes, fault))
        return false;
    /* A query keeps its own escapes, which a signature may cover. */
    struct span query = take_until(&text, "#");
    for (size_t i = 0; i < query.len && query.len > 1; i++)
        put_byte(out, query.data[i],
                 isgraph((unsigned char)query.data[i]) && !is_one_of(query.data[i], "\"<>"));
    return true;
}

char *url_normalize(struct span text, bool holes, struct fault *fault)
{
    struct buf out = { 0 };
    bool ok = text.len > URL_MAX || put_url(&out, text, holes, fault);
    if (ok && (text.len > URL_MAX || out.len > URL_MAX))
        ok = !fault_set(fault, FAULT_LIMIT, "A URL is limited to %d bytes.", URL_MAX);
    char *url = ok ? span_dup(buf_span(&out)) : NULL;
    buf_free(&out);
    return url;
}

char *url_normalize_site(struct span text, struct fault *fault)
{
    char *url = url_normalize(text, false, fault);
    if (!url)
        return NULL;
    size_t len = strcspn(url, "?");
    while (url[len - 1] == '/')
        len--;
    url[len] = '\0';
    return url;
}

struct url_parts url_split(const char *url)
{
    struct url_parts parts = { .query = span_of(url) };
    struct span rest = parts.without_query = take_until(&parts.query, "?");
    span_take_prefix(&parts.query, "?");
    parts.tls = span_take_prefix(&rest, "https://");
    span_take_prefix(&rest, "http://");
    struct span authority = take_until(&rest, "/");
    parts.origin = (struct span){ url, parts.without_query.len - rest.len };
    parts.host = authority;
    if (span_take_prefix(&authority, "["))
        take_until(&authority, "]");
    take_until(&authority, ":");
    parts.host.len -= authority.len;
    uint64_t port = parts.tls ? 443 : 80;
    if (span_take_prefix(&authority, ":"))
        span_to_u64(authority, &port);
    parts.port = (uint16_t)port;
    return parts;
}

bool url_is_loopback(const struct url_parts *parts)
{
    return span_is(parts->host, "127.0.0.1") || span_is(parts->host, "[::1]") ||
           span_is(parts->host, "localhost");
}

bool url_is_within(struct span url, struct span prefix)
{
    struct span front;
    return prefix.len && span_take(&url, prefix.len, &front) && span_equal(front, prefix) &&
           (!url.len || url.data[0] == '/' || prefix.data[prefix.len - 1] == '/');
}
