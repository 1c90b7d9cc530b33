/* Which of the credentials that a request offers decides who is asking. */
#ifndef COS_KERNEL_IDENTITY_CREDENTIALS_H
#define COS_KERNEL_IDENTITY_CREDENTIALS_H

#include "kernel/core/principal.h"

/* A span whose `data` is NULL was not offered at all. */
struct credentials {
    bool operator_socket;
    struct span as;
    struct span token; /* a bearer token that has our prefix */
    struct span identity, groups;
    int64_t identity_expires; /* or 0 */
    struct span cookie;
};

/*
 * With no fault it gives NULL only for a stranger: someone who offered nothing, or a cookie that
 * has ended. A bad token or identity is a fault, and so is a suspension.
 */
void principal_find(const struct credentials *credentials, principal_cb *done, void *arg);

#endif
