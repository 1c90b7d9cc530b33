/* The addresses to which a user's browser may take an authorization code. No I/O. */
#ifndef COS_KERNEL_CONSENT_REDIRECTS_H
#define COS_KERNEL_CONSENT_REDIRECTS_H

#include "base/span.h"
#include "data/fault.h"
#include "data/id.h"

/*
 * Wants HTTPS, HTTP on loopback, or an application's own scheme. Gives a digest that two addresses
 * share if they are the same but for a loopback port, which a program chooses anew each time.
 */
bool redirect_digest(struct span uri, char digest[ID_SIZE], struct fault *fault);

#endif
