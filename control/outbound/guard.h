/* Which addresses cosd may connect to on a gatekeeper's behalf. No I/O. */
#ifndef COS_OUTBOUND_GUARD_H
#define COS_OUTBOUND_GUARD_H

#include <sys/socket.h>

#include "outbound/url.h"

/* Lists "HOST:PORT" as allowed. HOST is a name, an IPv4 address or an [IPv6] one. False if not. */
bool guard_allow(struct span pair);

enum guard_verdict {
    GUARD_PASS,
    GUARD_PRIVATE,   /* not a public address, and not listed */
    GUARD_CLEARTEXT, /* a credential over plain http, to a pair that is not listed */
};

/*
 * Judges one of the addresses that `url`'s host stands for. A listed pair passes whether it names
 * the host or the address. With a NULL `address`, it refuses only what no address could pass.
 */
enum guard_verdict guard_judge(const struct url_parts *url, const struct sockaddr *address,
                               bool secret);

/* Explains a refusal. Returns `fault`. */
const struct fault *guard_explain(enum guard_verdict verdict, const struct url_parts *url,
                                  struct fault *fault);

#endif
