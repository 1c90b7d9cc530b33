/* Takes a gatekeeper's checked request to its service or, for a `store:` URL, to its store. */
#ifndef COS_KERNEL_ACCOUNTS_TRANSPORT_H
#define COS_KERNEL_ACCOUNTS_TRANSPORT_H

#include "outbound/http.h"
#include "store/users/resources.h"

/* `request` is from scope_check(). `write` is NULL for a read. It may call back at once. */
void transport_send(json_t *binding, json_t *request, const struct write_id *write, http_cb *done,
                    void *arg);

#endif
