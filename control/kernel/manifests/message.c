#include "kernel/manifests/message.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "kernel/calls/types.h"
#include "kernel/core/text.h"
#include "outbound/http.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { METHOD_MAX = 20, HEADER_COUNT_MAX = 100 };

/* What these say is cosd's to decide. */
static const char *const reserved_headers[] = {
    /* the credential */
    "authorization",
    "cookie*",
    "proxy*",
    /* the connection, and how bodies are framed */
    "connection",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "http2-settings",
    "content-length",
    "accept-encoding",
    /* the method */
    "x-http-method*",
    "x-method-override",
    /* the target, and who is asking */
    "host",
    "x-host",
    "x-http-host-override",
    "forwarded",
    "x-forwarded-*",
    "x-real-ip",
    "x-original-*",
    "x-rewrite-url",
    "destination",
};

static const struct param shape[] = {
    REQUIRED("request", RECORD(REQUIRED("method", &type_text), REQUIRED("url", &type_text),
                               OPTIONAL("headers", (&(const struct type){ .kind = TYPE_MAP,
                                                                          .element = &type_text })),
                               OPTIONAL("body", &type_bytes))),
    { 0 },
};

bool message_method_valid(struct span method)
{
    for (size_t i = 0; i < method.len; i++)
        if (!isupper((unsigned char)method.data[i]))
            return false;
    return method.len && method.len <= METHOD_MAX && !span_is(method, "CONNECT") &&
           !span_is(method, "TRACE") && !span_is(method, "TRACK");
}

bool message_header_valid(struct span name, struct span value)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isgraph((unsigned char)name.data[i]) || strchr("\"(),/:;<=>?@[\\]{}", name.data[i]))
            return false;
    for (size_t i = 0; i < value.len; i++)
        if (iscntrl((unsigned char)value.data[i]) && value.data[i] != '\t')
            return false;
    return name.len > 0;
}

static char *convert_case(struct span text, int (*convert)(int))
{
    char *copy = span_dup(text);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)convert((unsigned char)copy[i]);
    return copy;
}

/* CGI and its heirs cannot tell "x_host" from "x-host". */
static int fold_for_cgi(int byte)
{
    return isalnum(byte) ? tolower(byte) : '-';
}

static bool is_reserved(struct span name, const char *token_header)
{
    char *folded = convert_case(name, fold_for_cgi);
    bool reserved = text_equal_folded(name, span_of(token_header));
    for (size_t i = 0; !reserved && i < COUNT_OF(reserved_headers); i++)
        reserved = fnmatch(reserved_headers[i], folded, 0) == 0;
    free(folded);
    return reserved;
}

static const struct fault *copy_headers(json_t *to, json_t *from, const char *token_header,
                                        struct fault *fault)
{
    size_t size = 0;
    for (void *at = json_object_iter(from); at; at = json_object_iter_next(from, at)) {
        struct span name = { json_object_iter_key(at), json_object_iter_key_len(at) };
        struct span value = text_trim(value_span(json_object_iter_value(at)));
        size += name.len + value.len;
        if (size > HTTP_HEADERS_MAX || json_object_size(from) > HEADER_COUNT_MAX)
            return fault_set(fault, FAULT_LIMIT, "A request is limited to %d headers and %d bytes.",
                             HEADER_COUNT_MAX, HTTP_HEADERS_MAX);
        if (!message_header_valid(name, value))
            return fault_set(fault, FAULT_INVALID, "The request has a malformed header.");
        if (is_reserved(name, token_header))
            return fault_set(fault, FAULT_DENIED, "A request cannot set the header %s.", name.data);
        char *lower = convert_case(name, tolower);
        bool repeated = json_object_get(to, lower) != NULL;
        json_object_set_new(to, lower, value_text(value));
        free(lower);
        if (repeated)
            return fault_set(fault, FAULT_INVALID, "The request has the header %s twice.",
                             name.data);
    }
    return NULL;
}

static char *normalize_url(struct span text, bool holes, struct fault *fault)
{
    if (!span_take_prefix(&(struct span){ text.data, text.len }, STORE_ROOT))
        return url_normalize(text, holes, fault);
    bool ok = text.len <= URL_MAX;
    for (size_t i = 0; ok && i < text.len; i++)
        ok = isgraph((unsigned char)text.data[i]);
    if (!ok)
        fault_set(fault, FAULT_INVALID, "A store URL is percent-encoded, in at most %d bytes.",
                  URL_MAX);
    return ok ? span_dup(text) : NULL;
}

static const struct fault *check_method_and_body(struct span method, const json_t *body,
                                                 struct fault *fault)
{
    struct span bytes = { 0 };
    value_get_bytes(body, &bytes);
    if (!message_method_valid(method))
        return fault_set(fault, FAULT_INVALID, "The request's method is not one that can be sent.");
    if (bytes.len > HTTP_BODY_MAX)
        return fault_set(fault, FAULT_LIMIT, "A request's body is limited to %d bytes.",
                         HTTP_BODY_MAX);
    if (bytes.len && (span_is(method, "GET") || span_is(method, "HEAD")))
        return fault_set(fault, FAULT_INVALID, "A %s request cannot have a body.", method.data);
    return NULL;
}

json_t *message_normalize(json_t *request, const char *token_header, bool holes,
                          struct fault *fault)
{
    json_t *args = json_pack("[O?]", request);
    bool typed = types_check("fetch", shape, args, fault);
    json_decref(args);
    if (!typed)
        return NULL;
    struct span given = value_span(json_object_get(request, "method"));
    char *method = convert_case(given, toupper), *url = NULL;
    json_t *body = json_object_get(request, "body"), *headers = json_object(), *normal = NULL;
    if (!check_method_and_body((struct span){ method, given.len }, body, fault) &&
        !copy_headers(headers, json_object_get(request, "headers"), token_header, fault))
        url = normalize_url(value_span(json_object_get(request, "url")), holes, fault);
    if (url)
        normal = json_pack("{sssssOsO*}", "method", method, "url", url, "headers", headers, "body",
                           body);
    json_decref(headers);
    free(method);
    free(url);
    return normal;
}

struct http_request message_parts(const json_t *request)
{
    struct http_request parts = { .method = record_string(request, "method"),
                                  .url = record_string(request, "url"),
                                  .headers = json_object_get(request, "headers") };
    if (!value_get_bytes(json_object_get(request, "body"), &parts.body))
        parts.body = (struct span){ 0 };
    return parts;
}

bool message_is_for_store(const struct http_request *request)
{
    return strncmp(request->url, "store:", strlen("store:")) == 0;
}
