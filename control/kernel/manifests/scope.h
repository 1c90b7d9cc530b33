/*
 * What one gatekeeper actor may ask for. No I/O.
 *
 * A request is {method, url, headers?: {name: text}, body?: bytes}, as rpc/json.h decodes it. If
 * the manifest has a store, GET of a `store:/...` URL is a read, and PUT and DELETE are writes.
 * Such a URL is printable ASCII, and is left as it is.
 */
#ifndef COS_KERNEL_MANIFESTS_SCOPE_H
#define COS_KERNEL_MANIFESTS_SCOPE_H

#include <stdbool.h>

#include "data/fault.h"
#include "kernel/manifests/answer.h"
#include "store/records/scope.h"

enum access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_PLAN, /* a write that is yet to be approved: path segments may be `{}` */
};

/*
 * `request` may be any value at all. If it is well-formed and the manifest declares it for this
 * scope, returns a new request with the method in upper case, the URL normalised, and `headers`
 * present and named in lower case. Otherwise returns NULL, having filled in `fault`.
 */
json_t *scope_check(const struct scope *scope, enum access_kind access, json_t *request,
                    struct fault *fault);

/*
 * Whether a request's URL is a planned one, with any one segment for each `{}`. Both are as
 * scope_check() returned them. The caller compares methods and bodies.
 */
bool scope_url_is_planned(const char *planned, const char *url);

/* What the manifest takes a write for, once scope_check() has passed it. */
enum call_kind scope_call_kind(const struct scope *scope, const json_t *request);

#endif
