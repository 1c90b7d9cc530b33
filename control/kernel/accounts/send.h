/* The one way in which a gatekeeper's request leaves cosd. */
#ifndef COS_KERNEL_ACCOUNTS_SEND_H
#define COS_KERNEL_ACCOUNTS_SEND_H

#include "kernel/manifests/scope.h"
#include "outbound/http.h"

/*
 * Sends what scope_check() returned for this `scope` and `access`, unless it is for the store. Adds
 * the credential of the scope's account, if any, which is refreshed first if need be and blanked in
 * the reply. Keeps its own references. Cannot be cancelled, and never calls back before it has
 * returned.
 *
 * A write goes out once at most. These are HTTP_NO_EFFECT: whatever scope_verify() refuses; an
 * expired account; and a 401 to a credential, which expires the account unless a refresh mends it.
 */
void account_send(json_t *scope, enum access_kind access, json_t *request, http_cb *done,
                  void *arg);

#endif
