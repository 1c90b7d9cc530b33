/* The form that any gatekeeper's request must have, whatever its manifest declares. No I/O. */
#ifndef COS_KERNEL_MANIFESTS_MESSAGE_H
#define COS_KERNEL_MANIFESTS_MESSAGE_H

#include "base/span.h"
#include "data/fault.h"
#include "outbound/http.h"

#define STORE_ROOT "store:/"

/* Upper-case letters, and not a method that tunnels or echoes. */
bool message_method_valid(struct span method);

bool message_header_valid(struct span name, struct span value);

/*
 * Returns `request`, which may be any value, in the form that scope_check() gives; or NULL, having
 * filled in `fault`. `token_header` is one more that it may not set.
 */
json_t *message_normalize(json_t *request, const char *token_header, bool holes,
                          struct fault *fault);

/* The parts of such a request, borrowed. With no body, its `data` is NULL. */
struct http_request message_parts(const json_t *request);

bool message_is_for_store(const struct http_request *request);

#endif
