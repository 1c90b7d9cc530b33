/*
 * HTTP to the outside, on the loop. It follows no redirect, uses no proxy, keeps no cookie, and
 * connects only where outbound/guard.h allows.
 */
#ifndef COS_OUTBOUND_HTTP_H
#define COS_OUTBOUND_HTTP_H

#include "base/span.h"
#include "data/fault.h"

enum {
    HTTP_BODY_MAX = 8 * 1024 * 1024, /* each way; a reply's counts after decompression */
    HTTP_HEADERS_MAX = 64 * 1024,    /* bytes, each way */
    HTTP_RECORD_MAX = 256 * 1024,    /* of a reply that cosd itself parses */
    HTTP_TIMEOUT_MS = 30 * 1000,
};

struct http_request {
    const char *method;
    const char *url; /* normalised (outbound/url.h) */
    json_t *headers; /* an object of strings, or NULL */
    struct span body;

    bool repeatable;     /* a read: it may go again if a kept connection turns out to be dead */
    bool secret;         /* it holds a credential */
    bool from_operator;  /* a setting named the URL, so the guard and the limit do not apply */
    uint64_t timeout_ms; /* 0 for HTTP_TIMEOUT_MS */
};

enum http_outcome {
    HTTP_ANSWERED,  /* there is a reply, of whatever status */
    HTTP_NO_EFFECT, /* the service did not act on it: it was never sent, say */
    HTTP_UNKNOWN,   /* it may have arrived, but no whole reply did */
};

/*
 * There is a `reply` if the outcome is HTTP_ANSWERED, and otherwise a `fault`. Both are borrowed.
 * A reply is {status, headers: {lower-case name: text}, body: bytes (rpc/json.h)}.
 */
typedef void http_cb(void *arg, enum http_outcome outcome, const struct fault *fault,
                     json_t *reply);

/* Copies `request`, whose parts are well-formed. Never calls back before it has returned. */
void http_send(const struct http_request *request, http_cb *done, void *arg);

/* 0 if there is no reply. */
int http_reply_status(const json_t *reply);

/* A reply's body as a new JSON object; or NULL. */
json_t *http_reply_record(const json_t *reply);

/* A file of certificates to trust besides the system's, or NULL. It is kept. */
void http_trust(const char *file);

#endif
