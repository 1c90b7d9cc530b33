/* A gatekeeper's requests to `store:` URLs, which lead to its store (store/users/resources.h). */
#ifndef COS_KERNEL_ACCOUNTS_STORE_URL_H
#define COS_KERNEL_ACCOUNTS_STORE_URL_H

#include "outbound/http.h"
#include "store/users/resources.h"

/* Gives a reply as outbound/http.h does. `write` is NULL for a read. */
void store_url_send(const struct scope *scope, const struct http_request *request,
                    const struct write_id *write, value_cb *done, void *arg);

#endif
