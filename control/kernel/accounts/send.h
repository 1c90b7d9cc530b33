/* The one way in which a gatekeeper's request leaves cosd. */
#ifndef COS_KERNEL_ACCOUNTS_SEND_H
#define COS_KERNEL_ACCOUNTS_SEND_H

#include "kernel/manifests/scope.h"
#include "op/op.h"
#include "outbound/http.h"
#include "store/users/resources.h"

/*
 * What came of a request. There is a `reply` (outbound/http.h) if it was answered, and else a
 * `fault`.
 */
struct delivery {
    enum http_outcome outcome;
    const struct fault *fault;
    json_t *reply;
};
OP_RESULT(delivery, struct delivery);

/*
 * Sends what scope_check() returned for this `scope` to its service or, for a `store:` URL, to its
 * store. `write` is NULL for a read. The credential of the scope's account, if any, is refreshed
 * first if need be, and blanked in the reply. It always gives a delivery, and cannot be cancelled.
 *
 * A write goes out once at most. These are HTTP_NO_EFFECT: whatever scope_verify() refuses; an
 * expired account; and a 401 that the identity URL confirms, which expires the account unless a
 * refresh mends it. Any other 401 is a reply like the rest.
 */
void scope_send(const struct scope *scope, json_t *request, const struct write_id *write,
                delivery_cb *done, void *arg);

#endif
