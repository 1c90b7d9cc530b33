/*
 * Reads wait their turn, so that nobody floods a service or uses up the node's requests. A read
 * that is made to check somebody is charged to them, on whichever account it is sent.
 */
#ifndef COS_KERNEL_HOST_LANES_H
#define COS_KERNEL_HOST_LANES_H

#include "kernel/accounts/send.h"

/* As scope_send(), for a read. It is not sent if `*unwanted`, which may be NULL, is set by its
 * turn. */
void lanes_send(const char *payer, const struct scope *scope, json_t *request, const bool *unwanted,
                delivery_cb *done, void *arg);

#endif
