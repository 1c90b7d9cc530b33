/* URLs in one spelling, so that what is checked is what is sent and what the service reads. */
#ifndef COS_OUTBOUND_URL_H
#define COS_OUTBOUND_URL_H

#include "base/buf.h"
#include "data/fault.h"

enum { URL_MAX = 8192 };

/*
 * Returns an http(s) URL, which the caller frees, as ORIGIN/PATH[?QUERY] in printable ASCII: the
 * origin in lower case and without its default port, and no fragment. With `holes`, a path segment
 * of `{}` is kept. Otherwise returns NULL, having filled in `fault`.
 *
 * Userinfo, control characters and dot segments, however they are encoded, are refused.
 */
char *url_normalize(struct span text, bool holes, struct fault *fault);

/* The same for a site's address, which has no query and is given no trailing slash. */
char *url_normalize_site(struct span text, struct fault *fault);

/* The same for a path alone. */
bool url_put_path(struct buf *out, struct span path, bool holes, struct fault *fault);

bool url_is_web(struct span text); /* it starts with http: or https: */

/* The parts of a normalised URL. An IPv6 host has its brackets, and the query lacks its `?`. */
struct url_parts {
    struct span origin, host, without_query, query;
    uint16_t port;
    bool tls;
};

struct url_parts url_split(const char *url);

/* Whether the host is one of the three usual names for this machine. */
bool url_is_loopback(const struct url_parts *parts);

/* Whether `url` is `prefix`, or below it on a segment boundary. Neither has a query. */
bool url_is_within(struct span url, struct span prefix);

/* Percent-encodes all but letters, digits and "-._~". */
void url_put_encoded(struct buf *out, struct span text);

/* A malformed escape stays as it is. In a `form`, + is a space. */
void url_put_decoded(struct buf *out, struct span text, bool form);

/* Appends NAME=VALUE to a query or a form, after an & if one is needed. */
void url_put_param(struct buf *out, const char *name, const char *value);

/* How often `query` has this parameter. Leaves its last value, decoded, in `value`. */
size_t url_find_param(struct span query, const char *name, struct buf *value);

#endif
